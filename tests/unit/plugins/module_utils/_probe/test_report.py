"""The handoff module's work, against loopback listeners and with few descriptors to spare."""

import contextlib
import json
import socket
import subprocess
import sys
import threading
from collections import Counter

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.frames import (
    INSTANCE_ID_SIZE,
    frame,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.report import check_handoffs

DESCRIPTORS = 64
# In a process of its own, since a hard limit cannot be raised again.
LIMITED = f"""
import json, resource, sys
peers, timeout, sys.path[:] = json.load(sys.stdin)
from {check_handoffs.__module__} import check_handoffs
resource.setrlimit(resource.RLIMIT_NOFILE, ({DESCRIPTORS}, {DESCRIPTORS}))
request = dict(peers=peers, endpoints=[], timeout=timeout, collectors=False, full_size=False)
print(json.dumps(check_handoffs(request)))
"""


def check(peers, endpoints, timeout):
    return check_handoffs(
        {
            "peers": peers,
            "endpoints": endpoints,
            "timeout": timeout,
            "collectors": False,
            "full_size": False,
        }
    )


def limited(peers, timeout):
    given = json.dumps([peers, timeout, sys.path])
    return json.loads(
        subprocess.check_output([sys.executable, "-c", LIMITED], input=given.encode())
    )


@pytest.fixture
def silent():
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        yield listener.getsockname()[1]


@pytest.fixture
def answering():
    def serve():
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as client, contextlib.suppress(ConnectionError):
                    client.recv(1000)
                    client.sendall(frame(b"a" * INSTANCE_ID_SIZE))

    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RD)


def peers_at(*ports, count=1):
    listed = "+".join(f"127.0.0.1-{port}" for port in ports)
    return [f"<127.0.0.1:{ports[0]}?addrs={listed}&sock=startd{n}>" for n in range(count)]


def outcomes(result):
    return Counter(each["outcome"] for each in result["probes"])


def test_more_peers_than_descriptors(answering):
    result = limited(peers_at(answering, count=10 * DESCRIPTORS), 60)
    assert outcomes(result) == {"answered": 10 * DESCRIPTORS}
    assert (result["failed"], result["unchecked"]) == (False, [])


def test_silent_peers_do_not_keep_the_others_from_being_probed(answering, silent):
    result = limited(peers_at(silent, count=200) + peers_at(answering, count=20), 3)
    found = outcomes(result)
    assert (found.keys(), found["answered"]) == ({"answered", "silent"}, 20)
    assert found["silent"] + len(result["unchecked"]) == 200
    assert all(each["latency_ms"] >= 3000 for each in result["probes"][: found["silent"]])
    assert result["failed"]


def test_one_address_of_a_peer_does_not_answer_for_the_other(answering, silent):
    result = limited(peers_at(answering, silent, count=200), 2)
    found = outcomes(result)
    assert found["answered"] <= found["silent"] < 200
    assert len(result["unchecked"]) >= 200 - found["silent"]


def test_a_name_that_does_not_resolve_fails_without_hiding_the_others(answering):
    result = check(["[::1%nosuchlink]", f"127.0.0.1:{answering}"], ["startd"], 60)
    assert (result["failed"], outcomes(result)) == (True, {"answered": 1})
    assert "nosuchlink" in result["unchecked"][0]


def test_it_does_not_pass_when_nothing_was_probed():
    result = check(["<127.0.0.1:9?CCBID=127.0.0.1:9#1&sock=startd>"], [], 1)
    assert (result["failed"], result["probes"]) == (True, [])
    assert "behind CCB" in result["msg"]
