"""An endpoint whose queue is full."""

import re
import socket
import struct

from daemon.rig import builds
from daemon.rig.processes import eventually
from daemon.rig.wire import AUTHENTICATE, is_closed, is_readable, request

BACKLOG = 4
QUEUED = BACKLOG + 1  # what the kernel takes


def stalled(node, name="schedd"):
    endpoint = node.endpoint(name, BACKLOG)
    node.line_up(name, range(QUEUED))
    return endpoint


def test_clients_wait_in_order_and_the_log_tells_of_one_episode(node):
    schedd = node.start().endpoint("schedd", BACKLOG)
    node.line_up("schedd", range(300))
    node.wait_for_counts("schedd", waiting=300 - QUEUED)
    node.assert_serves()
    first = schedd.numbers(100)
    node.line_up("schedd", range(300, 350))  # There is room now, but they are last in line.
    assert first + schedd.numbers(250) == list(range(350))
    node.wait_for_counts("schedd", handed_off=350, waiting=0, waited=350 - QUEUED)
    assert node.counts("schedd")["wait_seconds"] > 0
    eventually(lambda: "free again" in node.log)
    start, end = (line for line in node.log.splitlines() if "schedd" in line)
    assert "is busy" in start
    assert f"0 waiting, {350 - QUEUED} passed" in end


def test_a_long_episode_is_summarised(plain_node):
    plain_node.install(builds.with_fault("worker/log_limiter", "SUMMARY_INTERVAL = 2"))
    stalled(plain_node.start())
    plain_node.line_up("schedd", range(7))
    eventually(lambda: re.search(r"schedd has been busy for \d+s: 7 waiting", plain_node.log))


def test_a_client_waits_until_its_deadline_or_until_it_leaves(node):
    schedd = stalled(node.start())
    (hurried,) = node.line_up("schedd", [10], deadline=1)
    quitter = node.connect(request("schedd"))
    crasher, one_way, _patient = node.line_up("schedd", [11, 12, 13], deadline=300)
    node.wait_for_counts("schedd", waited=5)
    quitter.close()
    crasher.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    crasher.close()
    one_way.close()
    assert is_closed(hurried)
    node.wait_for_counts("schedd", expired=1, left=2, waiting=2)
    assert schedd.numbers(QUEUED + 2)[QUEUED:] == [12, 13]


def test_clients_of_the_default_endpoint_wait_too(node):
    collector = stalled(node.start(), "collector")
    node.connect(AUTHENTICATE)
    node.wait_for_counts("collector", waiting=1)
    collector.numbers(QUEUED)
    assert collector.read(len(AUTHENTICATE)) == AUTHENTICATE


def test_clients_are_released_when_their_endpoint_exits(node):
    schedd = stalled(node.start())
    clients = node.line_up("schedd", range(50))
    node.wait_for_counts("schedd", waiting=50)
    schedd.close()
    assert all(map(is_closed, clients))
    node.wait_for_counts("schedd", waiting=0, absent=50)


def test_when_the_room_is_full_the_longest_line_gives_way(node):
    node.start(POOLNET_SHARED_PORT_MAX_WAITING=20)
    schedd, startd = stalled(node), stalled(node, "startd")
    crowd = node.line_up("schedd", range(100, 130))
    few = node.line_up("startd", range(200, 205))
    assert all(map(is_closed, crowd[15:]))
    assert not any(map(is_readable, crowd[:15] + few))
    assert schedd.numbers(QUEUED + 15)[QUEUED:] == list(range(100, 115))
    assert startd.numbers(QUEUED + 5)[QUEUED:] == list(range(200, 205))
    node.wait_for_counts("schedd", refused=15)
    assert node.log.count("POOLNET_SHARED_PORT_MAX_WAITING") == 1


def test_descriptors_in_flight_to_stalled_endpoints_starve_nobody(node):
    # Their queues could take 600 descriptors; the kernel lets this user have 512 in flight.
    node.start(SHARED_PORT_MAX_FILE_DESCRIPTORS=512)
    endpoints = {name: node.endpoint(name, 4096) for name in ("schedd", "startd")}
    for name in endpoints:
        node.line_up(name, range(300))
    for _ in range(50):
        node.assert_serves()
    for endpoint in endpoints.values():
        assert endpoint.numbers(300) == list(range(300))


def test_when_the_kernel_refuses_more_in_flight_clients_wait(node):
    # Too few for each endpoint for the daemon to notice that it has stalled.
    node.start(SHARED_PORT_MAX_FILE_DESCRIPTORS=128)
    shadows = {f"shadow_{index}": node.endpoint(f"shadow_{index}") for index in range(60)}
    for name in shadows:
        node.line_up(name, range(3))
    eventually(lambda: node.counts("shadow").get("waiting"))
    assert is_closed(node.connect(request("nobody_here")))
    # The one pass that the kernel refused left a connection without a descriptor.
    first_refused = re.search(r"endpoint (\w+) is busy", node.log)[1]
    for name, shadow in shadows.items():
        arrived = [shadow.receive(strict=False) for _ in range(3 + (name == first_refused))]
        assert [int(passed.recv(6)) for passed in arrived if passed] == [0, 1, 2]
