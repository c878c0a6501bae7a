"""Where a connection ends up, and in what state."""

import os
import socket
import stat
import subprocess
import time
from contextlib import closing

import pytest
from daemon.rig.node import Node
from daemon.rig.processes import eventually
from daemon.rig.sandbox import OTHER_USER, PUBLIC_IPV4
from daemon.rig.tools import LIBEXEC
from daemon.rig.wire import (
    AUTHENTICATE,
    QUERY_INSTANCE,
    body,
    frame,
    is_closed,
    is_readable,
    read_to_end,
    request,
)

CAPTURED_FROM_CONDOR_Q = bytes.fromhex(
    "01 0000002f 000000000000004b 7363686564645f32373332345f6532343300 544f4f4c00"
    "0000000000000014 0000000000000000"
)
SCHEDD = "schedd_27324_e243"
BODY = body(SCHEDD)
LEGAL = {
    "captured": CAPTURED_FROM_CONDOR_Q,
    "no name, no time": request(SCHEDD, caller="", deadline=0),
    "longest name": request(SCHEDD, caller="n" * 1023),
    "most extras": request(SCHEDD, extras=[b"x" * 511] * 100),
    "huge deadline": request(SCHEDD, deadline=2**40),
    "flag 2": frame(BODY, 2),
    "two frames": frame(BODY[:20], 0) + frame(BODY[20:]),
    "split command": frame(BODY[:3], 0) + frame(BODY[3:]),
    "a frame a byte": b"".join(frame(bytes([b]), 0) for b in BODY[:-1]) + frame(BODY[-1:]),
    "namesake elsewhere": request(SCHEDD, caller=f"SCHEDD <192.0.2.77:9618?sock={SCHEDD}>"),
}
MALFORMED = {
    "101 extras": request(SCHEDD, extras=[b"x"] * 101),
    "negative extras": request(SCHEDD, count=-1),
    "missing extra": request(SCHEDD, count=1),
    "long extra": request(SCHEDD, extras=[b"x" * 512]),
    "long name": request(SCHEDD, caller="n" * 1024),
    "surplus byte": frame(BODY + b"x"),
    "cut short": frame(BODY[:-1]),
    "bad flag": frame(BODY, 11),
    "huge frame": b"\1\x7f\xff\xff\xff" + BODY,
    "empty id": request(""),
    "parent folder": request(".."),
    "path": request(f"../daemon_sock/{SCHEDD}"),
    "command for self": request("self") + AUTHENTICATE,
}


@pytest.fixture(scope="module")
def port(python):
    with Node(python) as node:
        yield node.start(NETWORK_INTERFACE="public", SHARED_PORT_HTTP_FORWARDING_ID="web")
        assert "died" not in node.log


@pytest.fixture
def schedd(port):
    with closing(port.endpoint(SCHEDD)) as endpoint:
        yield endpoint


@pytest.mark.parametrize("name", LEGAL)
def test_a_legal_request_is_consumed_exactly(port, schedd, name):
    port.connect(LEGAL[name] + b"next message").shutdown(socket.SHUT_WR)
    assert schedd.read() == b"next message"


@pytest.mark.parametrize("name", ["captured", "two frames", "split command"])
def test_the_bytes_may_be_split_anywhere(port, schedd, name):
    data = LEGAL[name]
    clients = [port.connect(data[:cut]) for cut in range(len(data))]
    port.assert_serves()  # By now it has seen each first part.
    for cut, client in enumerate(clients):
        client.sendall(data[cut:] + b"%06d" % cut)
        assert schedd.numbers(1) == [cut]


def test_a_request_may_come_a_byte_at_a_time_with_a_long_pause(port, schedd):
    client = port.connect()
    for index, byte in enumerate(CAPTURED_FROM_CONDOR_Q + b"!"):
        client.sendall(bytes([byte]))
        time.sleep(1.5 if index == 6 else 0.002)
    assert schedd.read(1) == b"!"


@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_request_closes_that_connection_only(port, schedd, name):
    bystander = port.connect(LEGAL["captured"][:20])
    assert is_closed(port.connect(MALFORMED[name]))
    bystander.sendall(LEGAL["captured"][20:] + b"bystander")
    assert schedd.read(9) == b"bystander"


@pytest.mark.parametrize("sent", [0, 5, 13, 30])
def test_a_client_that_gives_up_half_way_is_closed(port, sent):
    client = port.connect(CAPTURED_FROM_CONDOR_Q[:sent])
    client.shutdown(socket.SHUT_WR)
    assert is_closed(client)


@pytest.mark.parametrize(
    ("opening", "name"),
    [
        (AUTHENTICATE, "collector"),
        (b"GETTING WARMER", "collector"),
        (b"GET / HTTP/1.1\r\n\r\n", "web"),
        (b"\x16\3\1" + bytes(40), "web"),
    ],
)
@pytest.mark.parametrize("first_part", [0, 7, 100])
def test_without_a_request_nothing_is_consumed(port, opening, name, first_part):
    with closing(port.endpoint(name)) as endpoint:
        client = port.connect(opening[:first_part])
        port.assert_serves()
        client.sendall(opening[first_part:])
        assert endpoint.read(len(opening)) == opening


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_both_address_families_are_served(port, host):
    port.assert_serves(host)


@pytest.mark.parametrize("name", ["nobody_here", "n" * 1023])
def test_a_missing_endpoint_fails_at_once_and_is_not_called_busy(port, name):
    assert is_closed(port.connect(request(name)))
    eventually(lambda: "no such endpoint" in port.log)
    assert "busy" not in port.log


@pytest.mark.parametrize("host", [PUBLIC_IPV4, "127.0.0.1"])
def test_a_daemon_may_not_call_itself(port, schedd, host):
    caller = f"SCHEDD <{host}:{port.port}?sock={SCHEDD}>"
    assert is_closed(port.connect(request(SCHEDD, caller=caller)))
    assert not is_readable(schedd.listener)


def test_it_answers_for_its_own_instance(port):
    bare = read_to_end(port.connect(QUERY_INSTANCE))
    assert bare[:5] == b"\1\0\0\0\x10"
    assert len(bare) == 21
    assert read_to_end(port.connect(request("self") + QUERY_INSTANCE)) == bare


def test_an_abstract_socket_comes_before_one_on_disk(port):
    on_disk, abstract = port.endpoint("both", on_disk=True), port.endpoint("both")
    port.line_up("both", [1])
    assert abstract.numbers(1) == [1]
    abstract.close()
    port.line_up("both", [2])
    assert on_disk.numbers(1) == [2]


def test_another_users_socket_on_disk_is_reached(port):
    tool = port.endpoint("tool_1_abcd", on_disk=True)
    os.chown(tool.address, OTHER_USER, OTHER_USER)
    os.chmod(tool.address, stat.S_IRWXU)
    port.line_up("tool_1_abcd", range(3))
    assert tool.numbers(3) == [0, 1, 2]
    port.wait_for_counts("tool", handed_off=3, absent=0)


def test_a_real_daemon_answers_through_the_port(port):
    address_file = port.folder / "log/defrag_address"
    environment = {
        **port.environment,
        "_CONDOR_DEFRAG_LOG": str(port.folder / "log/DefragLog"),
        "_CONDOR_DEFRAG_ADDRESS_FILE": str(address_file),
        "_CONDOR_DEFRAG_INTERVAL": "0",
    }
    command = [LIBEXEC / "condor_defrag", "-f", "-sock", "defrag_1"]
    with subprocess.Popen(command, env=environment) as defrag:
        try:
            probe = request("defrag_1") + QUERY_INSTANCE
            answer = eventually(lambda: read_to_end(port.connect(probe)))
            eventually(address_file.exists)
        finally:
            defrag.kill()
    assert len(answer) == 21
    assert answer != read_to_end(port.connect(QUERY_INSTANCE))
    assert address_file.read_text().startswith(port.ad["MyAddress"][:-1] + "&sock=defrag_1>")


def test_the_default_endpoint_follows_the_settings(node):
    node.start(SHARED_PORT_DEFAULT_ID="other", DAEMON_LIST="MASTER, http_api")
    other, web = node.endpoint("other"), node.endpoint("http_api")
    node.connect(AUTHENTICATE)
    node.connect(b"POST / HTTP/1.1")
    assert (other.read(5), web.read(4)) == (AUTHENTICATE[:5], b"POST")
    node.reload(SHARED_PORT_DEFAULT_ID="", COLLECTOR_USES_SHARED_PORT=False)
    eventually(lambda: len(node.workers) == 1)
    node.endpoint("collector")
    assert is_closed(node.connect(AUTHENTICATE))


def test_the_passed_socket_has_keepalive_as_configured(node):
    def options():
        node.line_up("schedd", [0])
        names = ("NODELAY", "KEEPIDLE", "KEEPCNT", "KEEPINTVL", "USER_TIMEOUT")
        with endpoint.receive() as passed:
            tcp = [
                passed.getsockopt(socket.IPPROTO_TCP, getattr(socket, f"TCP_{n}")) for n in names
            ]
            return [passed.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE), *tcp]

    endpoint = node.start().endpoint("schedd")
    assert options() == [1, 1, 360, 5, 5, 385_000]
    node.reload(TCP_KEEPALIVE_INTERVAL="2 * 30")
    assert options() == [1, 1, 60, 5, 5, 85_000]
    node.reload(TCP_KEEPALIVE_INTERVAL=0)
    with socket.socket() as fresh:
        timers = (socket.TCP_KEEPIDLE, socket.TCP_KEEPCNT, socket.TCP_KEEPINTVL)
        assert options() == [1, 1, *(fresh.getsockopt(socket.IPPROTO_TCP, t) for t in timers), 0]
    node.reload(TCP_KEEPALIVE_INTERVAL=-1)
    assert options()[0] == 0
