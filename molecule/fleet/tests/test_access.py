"""The ways in which sites let Ansible in."""

import json

import pytest
from lab.faults import meanwhile
from lab.measure import ssh_commands
from lab.nodes import snapshot
from lab.playbooks import PROJECT, attempt, play
from lab.pool import INVENTORY, STATE

WORKER = ("site.yml", "--limit=worker1")
SUDOERS = "/etc/sudoers.d/site"


def test_sudo_that_wants_a_terminal():
    with meanwhile("worker1", f"echo 'Defaults requiretty' > {SUDOERS}", f"rm {SUDOERS}"):
        assert play(*WORKER, pool_firewall_action="reject").changed == {"worker1"}


def test_sudo_that_wants_a_password():
    ask = f"echo operator1:opens-1 | chpasswd; echo 'operator1 ALL=(ALL) PASSWD: ALL' > {SUDOERS}"
    with meanwhile("worker1", ask, f"rm {SUDOERS}"):
        before = snapshot()
        assert "Missing sudo password" in attempt(*WORKER).output
        assert snapshot() == before
        run = play(*WORKER, ansible_become_password="opens-1")
    assert run.changed == {"worker1"}
    assert "opens-1" not in run.output


@pytest.mark.parametrize(("said", "is_pipelined"), [("", True), ("ansible_pipelining=no", False)])
def test_pipelining_is_on_unless_the_user_says_otherwise(said, is_pipelined):
    inventory = STATE / "pipelining.ini"
    inventory.write_text(f"{INVENTORY.read_text()}{said}\n")
    run = play(*WORKER, "--tags=sysctl", "-vvv", inventory=inventory)
    assert (sum(ssh_commands(run).values()) == 1) == is_pipelined


def test_an_ssh_address_that_is_not_the_pools_is_admitted_nowhere(nodes):
    inventory = STATE / "two-networks.ini"
    inventory.write_text(INVENTORY.read_text().replace("host=10.77.0.11", "host=10.77.0.111"))
    second = "ip address {} 10.77.0.111/24 dev eth0"
    with meanwhile("submit1", second.format("add"), second.format("delete")):
        play("site.yml", "--limit=worker1,submit1", inventory=inventory)
    rules = nodes["worker1"].check_output("nft list table inet poolnet")
    assert "10.77.0.11" in rules
    assert "10.77.0.111" not in rules


def test_the_roles_work_in_a_playbook_of_the_users_own(tmp_path):
    roles = ["pool_sysctl", "shared_port", "pool_firewall", "pool_smoke"]
    own = {"hosts": "all", "gather_facts": False, "vars": {"pool_firewall_action": "reject"}}
    own["roles"] = [f"poolnet.htcondor.{role}" for role in roles]
    (tmp_path / "own.yml").write_text(json.dumps([own]))
    (tmp_path / "collections").symlink_to(PROJECT / "collections")
    run = play(str(tmp_path / "own.yml"))
    assert run.changed == {"cm", "submit1", "worker1", "worker2"}
    assert "worker1, worker2: updated nftables rules (lines: 1 in, 1 out)" in run.output
