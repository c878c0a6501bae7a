"""The same settings and the same bytes, given to the real stock daemon and to ours."""

import contextlib
import random
import select
import socket

import pytest
from daemon.rig.node import Node
from daemon.rig.sandbox import PRIVATE_IPV4, PUBLIC_IPV4, PUBLIC_IPV6
from daemon.rig.tools import ANY_PYTHON, HTCONDOR_SERIES
from daemon.rig.wire import AUTHENTICATE, TIMEOUT, body, frame, read_to_end

SEED, REQUESTS = 9618, 1500
PRIVATE = {"PRIVATE_NETWORK_NAME": "site 2", "PRIVATE_NETWORK_INTERFACE": PRIVATE_IPV4}
ADDRESS_SETTINGS = {
    "any interface": {"NETWORK_INTERFACE": "*"},
    "dual stack": {},
    "by address": {"NETWORK_INTERFACE": PRIVATE_IPV4},
    "by pattern": {"NETWORK_INTERFACE": "10.9.*"},
    "IPv4 only": {"ENABLE_IPV6": False},
    "IPv6 only": {"ENABLE_IPV4": False},
    "IPv6 by address": {"NETWORK_INTERFACE": PUBLIC_IPV6},
    "IPv6 first": {"ADVERTISE_IPV4_FIRST": False},
    "IPv6 preferred": {"PREFER_IPV4": False},
    "one interface bound": {"BIND_ALL_INTERFACES": False},
    "alias": {"HOST_ALIAS": "cm.example.test"},
    "host name": {"NETWORK_HOSTNAME": "named.example.test"},
    "forwarder": {"TCP_FORWARDING_HOST": "192.0.2.99"},
    "IPv6 forwarder": {"TCP_FORWARDING_HOST": "2001:db8::99"},
    "named forwarder": {"TCP_FORWARDING_HOST": "gateway.test"},
    "named forwarder, IPv6 preferred": {
        "TCP_FORWARDING_HOST": "gateway.test",
        "PREFER_IPV4": False,
    },
    "forwarder of the other family": {"TCP_FORWARDING_HOST": "192.0.2.99", "ENABLE_IPV4": False},
    "private name": {"PRIVATE_NETWORK_NAME": "site2"},
    "private name, forwarder": {"PRIVATE_NETWORK_NAME": "s", "TCP_FORWARDING_HOST": "192.0.2.99"},
    "private network": PRIVATE,
    "private network by name": {**PRIVATE, "PRIVATE_NETWORK_INTERFACE": "private"},
    "private network, same address": {**PRIVATE, "PRIVATE_NETWORK_INTERFACE": PUBLIC_IPV4},
    "private network, no match": {**PRIVATE, "PRIVATE_NETWORK_INTERFACE": "nothing"},
    "private network, forwarder": {**PRIVATE, "TCP_FORWARDING_HOST": "192.0.2.99"},
    "for this daemon only": {"SHARED_PORT.TCP_FORWARDING_HOST": "192.0.2.99"},
}
ABSTRACT = ("collector", "web", "schedd_1_ab.c-d", "n" * 41)
ON_DISK = ("tool_1",)
# Stock 23 closes on an integer that needs more than 32 bits. Later ones keep its low half.
WIDE_DEADLINES = (2**31, -(2**31) - 1) if HTCONDOR_SERIES >= 24 else ()
# Stock forwards HTTP and TLS since 25.7. Older ones ignore the setting.
WEB_ENDPOINTS = ("web", "") if HTCONDOR_SERIES >= 25 else ("",)


@pytest.mark.parametrize("case", ADDRESS_SETTINGS)
def test_both_advertise_and_listen_alike(plain_node, case):
    def observe(*, stock):
        ad = plain_node.start(stock=stock).ad
        assert plain_node.is_stock == stock
        reached = []
        for host in ("127.0.0.1", "::1", PUBLIC_IPV4, PUBLIC_IPV6, PRIVATE_IPV4):
            with contextlib.suppress(ConnectionRefusedError):
                plain_node.assert_serves(host)
                reached.append(host)
        plain_node.kill()
        return ad, reached

    plain_node.configure(**{"NETWORK_INTERFACE": "public", **ADDRESS_SETTINGS[case]})
    (stock_ad, stock_reached), (our_ad, we_reached) = observe(stock=True), observe(stock=False)
    assert our_ad == stock_ad
    assert we_reached == stock_reached != []


def generated_opening(chance, port):
    def usually(value, *others):
        return value if chance.random() < 0.8 else chance.choice(others)

    if chance.random() < 0.15:
        starts = (b"GET /", b"PUT /", b"PATCH /", b"get /", b"GETS", b"\x16\3\1", b"\x16\3\5")
        return chance.choice((AUTHENTICATE, *starts)).ljust(30, b"x")
    name = usually(chance.choice(ABSTRACT + ON_DISK), "", ".", "..", "a/b", "absent", "n" * 1024)
    host = chance.choice((PUBLIC_IPV4, f"[{PUBLIC_IPV6}]", "127.0.0.1", "[::1]", "192.0.2.77"))
    sinful = f"<{host}:{usually(port, 1)}?noUDP&sock={usually(name, 'other')}>"
    extras = [b"e" * usually(5, 0, 511, 512)] * usually(0, 1, 2, 100, 101)
    payload = body(
        name,
        caller=chance.choice(("TOOL", f"SCHEDD {sinful}", usually("", "c" * 1023, "c" * 1024))),
        deadline=usually(20, -1, -5, 2**31 - 1, *WIDE_DEADLINES),
        extras=extras,
        count=usually(len(extras), -1, len(extras) + 1),
    )
    payload = usually(payload, payload + b"\0", payload[:-1])
    # Stock misroutes a command that is split across frames, so the first 8 bytes stay together.
    cuts = sorted(chance.choices(range(8, len(payload)), k=usually(0, 1, 2, 5)))
    *parts, last = (payload[start:end] for start, end in zip([0, *cuts], [*cuts, None]))
    return b"".join(frame(part, 0) for part in parts) + frame(last, usually(1, 2, 10, 11, 255))


def outcomes(node):
    """For each generated opening: which endpoint got the client, and what was left to read."""
    chance = random.Random(SEED)
    endpoints = {name: node.endpoint(name, on_disk=name in ON_DISK) for name in ABSTRACT + ON_DISK}
    names = {endpoint.listener: name for name, endpoint in endpoints.items()}
    for _ in range(REQUESTS):
        opening = generated_opening(chance, node.port)
        trailing = chance.randbytes(chance.randrange(20))
        with node.connect() as client:
            with contextlib.suppress(OSError):
                client.sendall(opening + trailing)
                client.shutdown(socket.SHUT_WR)
            ready = select.select([*names, client], [], [], TIMEOUT)[0][0]
            if ready is client:
                yield opening[:120], "closed", read_to_end(client)
            else:
                yield opening[:120], names[ready], endpoints[names[ready]].read()


@pytest.mark.parametrize("web", WEB_ENDPOINTS, ids="web endpoint {!r}".format)
def test_generated_requests_end_up_in_the_same_place(node, web):
    settings = {"NETWORK_INTERFACE": "public", "SHARED_PORT_HTTP_FORWARDING_ID": web}
    with Node(ANY_PYTHON) as stock:
        stock.port = node.port
        expected = list(outcomes(stock.start(stock=True, **settings)))
    assert {place for _, place, _ in expected} == {"closed", *ABSTRACT, *ON_DISK}
    differences = [
        (theirs, ours[1:])
        for theirs, ours in zip(expected, outcomes(node.start(**settings)))
        if theirs != ours
    ]
    assert differences == []
