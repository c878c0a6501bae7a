"""The module's work from watching to removal, judged by real calls from another namespace."""

import contextlib
import socket
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall import (
    boot_unit,
    record,
    rollback,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.converge import (
    converge,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.state import load_kept
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.callers import (
    recorded_callers,
)
from wire import PORT, Peer, call, sh

pytestmark = pytest.mark.scratch_node(real_root=True)
MEMBER, STRANGER, STRANGER6 = "192.0.2.2", "192.0.2.3", "2001:db8::2"
REQUEST = {
    "state": "present",
    "leaving": [],
    "step": "apply",
    "rollback_seconds": 60,
    "allow_cut_off": False,
    "let_go": [],
    "let_go_patterns": [],
    "is_whole_pool": False,
    "kinds": ["submit"],
    "flows": [{"protocol": "tcp", "ports": "pool", "peers": "pool"}],
    "sets": {"pool": [MEMBER]},
    "port": None,
    "backend": "nftables",
    "action": "drop",
    "chain": "",
    "fail_fast": False,
}
STATE = Path("/var/lib/poolnet/firewall.json")
each_back_end = pytest.mark.parametrize("backend", ["nftables", "iptables"])


class Node:
    def __init__(self):
        Path("/run/systemd/system").mkdir(parents=True)
        boot_unit.run = rollback.run = lambda *_command: ""  # The lab covers systemd's part.
        boot_unit.is_enabled = boot_unit.is_running = lambda _unit: True
        self.peer = Peer()
        self.peer.do(sh, f"ip address add {STRANGER} dev wire")
        self.listener = socket.create_server(
            ("", PORT), family=socket.AF_INET6, dualstack_ipv6=True
        )

    def admits(self, source, seconds=0.8):
        own = "2001:db8::1" if ":" in source else "192.0.2.1"
        if self.peer.do(call, own, seconds, source) != "connected":
            return False
        self.listener.settimeout(30)
        self.listener.accept()[0].close()
        return True

    def run(self, *, then="confirm", check_mode=False, **asked):
        request, changes = REQUEST | asked, Changes(check_mode=check_mode)
        result = converge(request, changes)
        if result["outcome"] == "unconfirmed" and then:
            result = converge(request | {"step": then, "rollback": result["rollback"]}, changes)
        self.notes, self.outcome = " ".join(changes.notes), result["outcome"]
        return changes.made


def on_record():
    return {each["address"]: each["calls"] for each in recorded_callers(600)["listed"]}


def what_is_left():
    rules = sh("nft --stateless list ruleset; find /etc /var/lib /run -name '*poolnet*'")
    return sorted(line for line in rules.splitlines() if "poolnet" in line)


@each_back_end
def test_watching_blocks_nobody_and_enforcing_waits_for_a_word_on_each_caller(backend):
    node = Node()
    node.run(backend=backend, action="observe")
    assert all(map(node.admits, (MEMBER, STRANGER, STRANGER, STRANGER6)))
    assert on_record() == {STRANGER: 2, STRANGER6: 1}
    assert not node.run(backend=backend, action="observe")
    with pytest.raises(
        NodeError, match=r"shut out 2001:db8::2 \(1 call to port 9618 on record\), so"
    ):
        node.run(backend=backend, let_go=[STRANGER])
    node.run(backend=backend, let_go=[STRANGER], sets={"pool": [MEMBER, STRANGER6]})
    assert "goes back 0 hours" in node.notes
    assert list(map(node.admits, (MEMBER, STRANGER, STRANGER6))) == [True, False, True]
    assert on_record() == {STRANGER: 1}
    node.run(backend=backend, action="observe")
    assert node.admits(STRANGER)
    node.run(state="absent")
    assert what_is_left() == []


@each_back_end
def test_with_no_action_a_first_run_refuses_nobody_and_a_host_that_enforces_goes_on(backend):
    node = Node()
    assert node.run(backend=backend, action="")
    assert all(map(node.admits, (MEMBER, STRANGER)))
    assert (on_record(), load_kept().rules.is_enforced) == ({STRANGER: 1}, False)
    assert not node.run(backend=backend, action="")
    with pytest.raises(NodeError, match=rf"`poolnet_trusted_networks: \['{STRANGER}'\]`"):
        node.run(backend=backend)
    node.run(backend=backend, action="reject", let_go=[STRANGER])
    assert not node.run(backend=backend, action="")
    STATE.unlink()
    node.run(backend=backend, action="")
    assert (load_kept().rules.action, node.admits(STRANGER)) == ("reject", False)
    node.run(backend=backend, action="admit")
    assert node.admits(STRANGER)


CLOSED = "nft 'table {} site {{ chain in {{ type filter hook input priority 0; drop; }}; }}'"


@pytest.mark.parametrize(
    "closing",
    [
        CLOSED.format("inet"),
        CLOSED.format("inet").replace("drop", "meta mark 1 accept; drop"),
        f"{CLOSED.format('ip')}; {CLOSED.format('ip6')}",
        f"{CLOSED.format('inet')}; iptables -A INPUT -p udp -j DROP",
        "for t in iptables ip6tables; do $t -A INPUT -p tcp -j DROP; done",
        "for t in iptables ip6tables; do $t-legacy -A INPUT -p tcp -j DROP; done",
        "for t in iptables ip6tables; do $t-legacy -P INPUT DROP; $t -A INPUT -p udp -j DROP; done",
    ],
    ids=[
        "nft",
        "nft with a mark",
        "two tables",
        "nft beside iptables",
        "iptables",
        "legacy",
        "legacy beside iptables",
    ],
)
def test_a_first_run_gets_the_pool_and_nobody_else_through_a_closed_firewall(closing):
    node, asked = Node(), {"backend": "auto", "sets": {"pool": [MEMBER, STRANGER6]}}
    sh(closing)
    assert not node.admits(MEMBER)
    for action in ("", "drop"):
        assert node.run(**asked, action=action)
        assert list(map(node.admits, (MEMBER, STRANGER6, STRANGER))) == [True, True, False]
        assert not node.run(**asked, action="")
    node.run(state="absent")
    assert not node.admits(MEMBER)
    assert what_is_left() == []
    assert "poolnet" not in sh("iptables-legacy-save; ip6tables-legacy-save")


@pytest.mark.parametrize("is_closed", [True, False])
def test_rules_that_only_admit_do_not_leave_a_connected_peer_to_a_closed_firewall(is_closed):
    node = Node()
    sh(CLOSED.format("inet") if is_closed else ":")
    node.run(action="", sets={"pool": [MEMBER, STRANGER]})
    with node.peer.do(socket.create_connection, ("192.0.2.1", PORT), 5, (STRANGER, 0)):
        stop = pytest.raises(NodeError, match=rf"shut out {STRANGER} \(connected")
        with stop if is_closed else contextlib.nullcontext():
            node.run(action="")


def test_watching_opens_nothing_and_whom_the_site_drops_holds_nothing_up():
    node = Node()
    sh(f"iptables -A INPUT -s {STRANGER} -j DROP")
    node.run(backend="iptables", action="observe")
    assert not node.admits(STRANGER)
    assert on_record() == {STRANGER: 1}
    assert node.run(backend="iptables")


@pytest.mark.parametrize("action", ["drop", "observe"])
def test_a_full_record_changes_no_verdict(action):
    node = Node()
    node.run(action=action)
    node.peer.do(
        sh, "ip route add local 2001:db8:1::/64 dev lo; sysctl -q net.ipv6.ip_nonlocal_bind=1"
    )
    sh("ip route add 2001:db8:1::/64 dev wire")
    node.listener.close()
    for number in range(record.SIZE + 500):
        node.peer.do(call, "2001:db8::1", 0.0005, f"2001:db8:1::{number + 1:x}")
    node.listener = socket.create_server(("", PORT), family=socket.AF_INET6, dualstack_ipv6=True)
    callers = recorded_callers(600)
    assert (callers["count"], callers["is_full"]) == (record.SIZE, True)
    assert node.admits(MEMBER, 30)
    assert node.admits(STRANGER6) == (action == "observe")


@pytest.mark.parametrize("ends", [("nftables", "iptables"), ("iptables", "nftables")])
def test_rules_move_to_another_back_end_and_an_unconfirmed_move_is_undone(ends):
    node = Node()
    node.run(backend=ends[0])
    before = what_is_left()
    node.run(backend=ends[1], then="undo")
    assert (node.outcome, what_is_left()) == ("rolled_back", before)
    node.run(backend=ends[1])
    assert (node.admits(MEMBER), node.admits(STRANGER)) == (True, False)
    assert ("table inet poolnet {" in what_is_left()) == (ends[1] == "nftables")
    assert ("poolnet-iptables" in sh("iptables-save")) == (ends[1] == "iptables")
    assert not node.run(backend=ends[1])


@each_back_end
@pytest.mark.parametrize("text", [None, "", '{"version": 1', "[]"])
def test_with_the_state_lost_or_damaged_removal_finds_the_rules_by_their_marks(backend, text):
    node = Node()
    node.run(backend=backend)
    STATE.unlink() if text is None else STATE.write_text(text)
    assert node.run(state="absent", check_mode=True)
    assert not node.admits(STRANGER)
    assert node.run(state="absent")
    assert node.admits(STRANGER)
    assert what_is_left() == []


def test_rules_in_doubt_wait_for_a_trial():
    node = Node()
    hook = "type filter hook input priority 0"
    sh(f"nft 'table inet site {{ chain in {{ {hook}; meta mark 1 drop; }}; }}'")
    assert (node.run(), node.outcome, load_kept()) == ([], "in_doubt", None)
    assert node.run(step="try")
    assert (node.run(), node.outcome) == ([], "done")


def test_a_second_run_waits_for_the_first_to_confirm():
    node = Node()
    node.run(then=None)
    assert (node.run(), node.outcome) == ([], "busy")
