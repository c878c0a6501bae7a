"""Half-open probes, against the real kernel on loopback."""

import socket
import subprocess

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import Address
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.half_open import knock


def test_a_listener_answers_and_has_nothing_to_accept():
    with socket.create_server(("127.0.0.1", 0)) as server:
        answers = knock([Address(*server.getsockname())] * 300, 1)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert {(each.outcome, each.was_resent) for each in answers} == {("answered", False)}


def test_refusal_and_silence_are_told_apart():
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0), backlog=0) as full:
        closed.bind(("127.0.0.1", 0))
        with socket.create_connection(full.getsockname()):
            answers = knock([Address(*each.getsockname()) for each in (closed, full)], 0.2)
    assert [each.outcome for each in answers] == ["refused", "dropped"]


@pytest.mark.scratch_node
@pytest.mark.parametrize("flags", ["syn", "syn | ack"])
def test_a_packet_that_is_lost_either_way_counts(flags):
    rule = f"tcp flags & (syn | ack) == {flags} numgen inc mod 9 == 0 drop"
    chain = f"chain c {{ type filter hook input priority 0; {rule}; }}"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["nft", f"table ip lossy {{ {chain}; }}"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as server:
        answers = knock([Address(*server.getsockname())] * 2, 5)
    assert [(each.outcome, each.was_resent) for each in answers] == [
        ("answered", True),
        ("answered", False),
    ]
