"""`make campaign-check`: each fault does to a real pool what the judge takes it to do."""

import json

import pytest
from campaign.draw.pool import draw_pool
from campaign.live import faults, nodes
from campaign.plan import Act
from lab.podman import shell, wait_for
from lab.pool import down

POOL = draw_pool(1, 8)
WORKER, NEIGHBOUR = [host for host in POOL.having("worker") if not host.is_behind_ccb][:2]
RACK = tuple(host.name for host in POOL.hosts if host.subnet == WORKER.subnet)
SERVICE = POOL.service
# It prints whether a call connects, and whether 200 kB then arrive within two seconds.
FETCH = """
import json, socket, sys, time
seen, began = {"connects": False, "fetches": False}, time.monotonic()
try:
    call = socket.create_connection((sys.argv[1], 80), 1)
    seen["connects"] = True
    call.sendall(b"GET /data HTTP/1.0\\r\\n\\r\\n")
    while time.monotonic() - began < 2 and not seen["fetches"]:
        seen["fetches"] = not call.recv(65536)
except OSError:
    pass
print(json.dumps(seen))
"""
SOUND, CUT, CRAWLS = (True, True), (False, False), (True, False)


@pytest.fixture(scope="module", autouse=True)
def _pool():
    nodes.up(POOL)
    yield
    down()


def path_of(host):
    return tuple(
        json.loads(shell(host.name, f"python3 - {SERVICE.hostname}", stdin=FETCH)).values()
    )


def on_the_worker(what, **details):
    return Act(what, "worker", (WORKER.name,), **details)


@pytest.mark.parametrize(
    ("act", "effect"),
    [
        (on_the_worker("drop", way="in"), CUT),
        (on_the_worker("drop", way="out", flows="new"), CUT),
        (on_the_worker("drop", way="in", flows="new"), SOUND),
        (on_the_worker("drop", flows="established"), SOUND),
        (on_the_worker("reject"), CUT),
        (on_the_worker("reset"), CUT),
        (on_the_worker("loss", amount=99), CUT),
        (on_the_worker("rate", amount=10), CRAWLS),
        (on_the_worker("size", amount=1400, way="in"), CRAWLS),
        (on_the_worker("size", amount=1400, way="out"), SOUND),
        (on_the_worker("delay", amount=300), CRAWLS),
        (on_the_worker("route"), CUT),
        (on_the_worker("unplug"), CUT),
        (on_the_worker("neighbour", part="node"), CUT),
        (on_the_worker("neighbour", part="router"), CUT),
        (on_the_worker("names_gone"), CUT),
        (on_the_worker("names_slow"), CRAWLS),
        (Act("drop", "pair", (WORKER.name,), SERVICE.name), CUT),
        (Act("drop", "pair", (WORKER.name,), POOL.having("submit")[0].name), SOUND),
        (Act("route", "pair", (WORKER.name,), SERVICE.name), CUT),
        (Act("route", "rack", RACK), CUT),
        (Act("unplug", "rack", RACK), CUT),
        (Act("delay", "rack", RACK, amount=300), CRAWLS),
        (Act("service_down", "service", (SERVICE.name,)), CUT),
    ],
    ids=str,
)
def test_a_path_suffers_until_it_is_mended(act, effect):
    with faults.cause(act, POOL):
        assert path_of(WORKER) == effect
        if act.scope in ("worker", "pair"):
            assert path_of(NEIGHBOUR) == SOUND
    wait_for("the path to be sound", lambda: path_of(WORKER) == SOUND, 20)


def test_a_flow_that_is_older_than_the_fault_is_dropped():
    request = r"printf 'GET /none HTTP/1.0\r\n\r\n'"
    call = f"(until [ -e /go ]; do sleep 0.1; done; {request}) | nc {SERVICE.address} 80 > /answer"
    shell(WORKER.name, f"({call}) > /dev/null 2>&1 &")
    wait_for("the call", lambda: shell(WORKER.name, "ss -Htn state established dport = 80"))
    with faults.cause(on_the_worker("drop", flows="established"), POOL):
        assert not shell(WORKER.name, "touch /go; sleep 2; cat /answer")
    wait_for("the answer", lambda: "404" in shell(WORKER.name, "cat /answer"), 30)


@pytest.mark.parametrize(
    ("act", "works"),
    [
        (on_the_worker("stopped", part="startd"), "pgrep -x -r S,R condor_startd"),
        (on_the_worker("killed", part="startd"), "sleep 1; pgrep -x -r S,R condor_startd"),
        (on_the_worker("starter_exits"), "condor_starter -classad"),
        (on_the_worker("disk_full", part="execute"), "echo a > /var/lib/condor/execute/a; echo ok"),
    ],
    ids=str,
)
def test_a_node_suffers_until_it_is_mended(act, works):
    with faults.cause(act, POOL):
        assert not shell(WORKER.name, works, check=False)
    assert shell(WORKER.name, works)


def test_no_node_has_a_way_out():
    for name in ("router", *(host.name for host in POOL.hosts)):
        assert all("10.77." in route.split()[0] for route in shell(name, "ip route").splitlines())


def test_every_timer_is_htcondors_own():
    for host in POOL.members:
        changed = shell(host.name, "condor_config_val -summary")
        assert "NUM_CPUS" in changed
        assert not [word for word in ("INTERVAL", "TIME", "DELAY", "LIFE") if word in changed]
