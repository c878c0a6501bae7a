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


@pytest.fixture(scope="module", autouse=True)
def _whole_pool():
    # The collector may still list the cloud workers of other tests.
    play("site.yml", pool_firewall_allow_cut_off=True)


def test_sudo_that_wants_a_terminal():
    with meanwhile("worker1", f"echo 'Defaults requiretty' > {SUDOERS}", f"rm {SUDOERS}"):
        assert play(*WORKER, shared_port_max_waiting=1).changed == {"worker1"}


def test_sudo_that_wants_a_password():
    ask = f"echo operator1:opens-1 | chpasswd; echo 'operator1 ALL=(ALL) PASSWD: ALL' > {SUDOERS}"
    with meanwhile("worker1", ask, f"rm {SUDOERS}"):
        before = snapshot()
        assert "Missing sudo password" in attempt(*WORKER).output
        assert snapshot() == before
        run = play(*WORKER, ansible_become_password="opens-1", shared_port_max_waiting=2)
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
    play("site.yml", "--tags=firewall")
    run = play(str(tmp_path / "own.yml"))
    assert run.changed == {"cm", "submit1", "worker1", "worker2"}
    assert "worker1, worker2: updated nftables rules (lines: 1 in, 1 out)" in run.output


def test_a_dead_canary_passes_its_turn_on_and_is_listed():
    dead = "{{ 1 if inventory_hostname == 'worker1' else 22 }}"
    run = attempt(
        "site.yml", poolnet_batches=[1, "100%"], ansible_port=dead, shared_port_max_waiting=3
    )
    assert (run.failed, run.changed) == ({"worker1"}, {"worker2", "submit1", "cm"})
    assert "run again for: worker1" in run.output
