"""The order of a rollout, what stops it and what does not, under the real ansible-playbook."""

import re

import pytest

SYSCTL = ("site.yml", "--tags=sysctl")


def batches(run):
    plays = re.split(r"PLAY \[", run.output)
    rollout = [play for play in plays if play.startswith(("Take over", "Give the"))]
    return [sorted(set(re.findall(r"(?m)^(?:ok|fatal): \[(\w+)\]", play))) for play in rollout]


@pytest.mark.parametrize("playbook", ["site.yml", "playbooks/remove.yml"])
def test_each_kind_has_its_canary_and_central_managers_go_alone(pool, playbook):
    pool.set_groups(central_manager="cm1 cm2", submit="s1 s2 s3 cm1", worker="s3 w1 w2 w3")
    run = pool.run(playbook, "--tags=sysctl")
    assert run.status == 0
    assert batches(run) == [["w1"], ["w2", "w3"], ["s3"], ["s1", "s2"], ["cm1"], ["cm2"]]
    assert "No host was missed." in run.output


def test_a_dead_canary_passes_its_turn_on_and_is_listed_at_the_end(pool):
    run = pool.run("site.yml", down="w1 w3 s1")
    assert batches(run) == [["w2"], ["s2"], ["cm1"], ["cm2"]]
    assert (run.status, run.failed) == (4, {"w1", "w3", "s1"})
    assert "w2: Not tested: the paths to and from s1, which seems to be down." in run.output
    assert "run again for: s1,w1,w3" in run.output.rpartition("PLAY [")[2]


def test_a_host_that_ansible_cannot_even_try_is_missed_too(pool):
    pool.write("host_vars/w2.yml", {"ansible_connection": "no_such_thing"})
    run = pool.run(*SYSCTL, "--limit=worker")
    assert (run.status, batches(run)) == (2, [["w1"], ["w3"]])
    assert "run again for: w2" in run.output


def test_the_last_central_manager_that_answers_is_changed_only_when_named(pool):
    pool.set_groups(central_manager="cm1 cm2", worker="w1")
    run = pool.run("site.yml", down="cm1")
    assert (run.status, batches(run)) == (4, [["w1"]])
    assert "add --limit cm2" in run.output
    assert pool.run(*SYSCTL, "--limit=cm2", down="cm1").status == 0
    assert list(pool.requests("_pool_sysctl")) == ["cm2"]


def test_a_canary_that_reaches_no_central_manager_stops_the_rollout(pool):
    run = pool.run("site.yml", down="cm1 cm2")
    assert batches(run) == [["w1"]]
    assert "w1 cannot reach cm1" in run.output


@pytest.mark.parametrize("fault", [{}, {"no_login": "cm1 cm2 s1 s2"}], ids=["login", "no login"])
def test_a_server_that_only_bars_the_worker_is_not_taken_for_dead(pool, fault):
    run = pool.run("playbooks/smoke.yml", "--limit=w1", drops="s1", **fault)
    assert run.failed == {"w1"}
    assert "admit it first: site.yml --tags firewall --limit central_manager,submit" in run.output


@pytest.mark.parametrize("how", ["environment", "ansible.cfg"])
def test_the_free_strategy_does_not_run_past_a_failure(pool, how):
    pool.write("ansible.cfg", "[defaults]\n" + ("strategy = free\n" * (how == "ansible.cfg")))
    settings = {"ANSIBLE_STRATEGY": "free"} if how == "environment" else {}
    run = pool.run("site.yml", "--tags=sysctl,shared_port", fails="w2", settings=settings)
    assert run.status == 2
    assert set(pool.requests("_pool_sysctl")) == {"w1", "w2", "w3"}
    assert set(pool.requests("_shared_port")) == {"w1"}


def test_check_mode_reports_every_hosts_problems(pool):
    run = pool.run("site.yml", "--check", fails="w1 s2 cm2", down="w2")
    assert run.status
    assert run.failed == {"w1", "w2", "s2", "cm2"}
    asked = pool.requests("_pool_firewall")
    assert {host for host, its in asked.items() if its["step"] == "apply"} == {"w3", "s1", "cm1"}


def test_the_tag_none_contacts_no_host_and_claims_nothing(pool):
    run = pool.run("site.yml", "--tags=none")
    assert (run.status, pool.calls()) == (0, [])
    assert "was missed" not in run.output


def test_a_converged_worker_takes_seven_ssh_commands(pool):
    pool.set_groups(central_manager="cm", submit="s", worker="w1 w2")
    assert pool.run("site.yml").status == 0
    hosts = [host for host, _module, _arguments in pool.calls()]
    assert (hosts.count("w1"), hosts.count("w2")) == (7, 7)
    assert max(hosts.count("s"), hosts.count("cm")) <= 13


def test_servers_outside_the_limit_probe_at_the_same_time(pool):
    run = pool.run("playbooks/smoke.yml", "--limit=w1", meet="cm1 cm2 s1 s2")
    assert "w1: Handoffs were answered on the node and on 8 paths." in run.output


def test_removal_passes_its_variables_and_ends_with_the_smoke_test(pool):
    variables = "pool_firewall_allow_cut_off=yes shared_port_timeout=20"
    variables += " shared_port_allow_unguarded_swap=yes"
    run = pool.run("playbooks/remove.yml", "--limit=worker", "-e", variables, drops="cm1")
    assert (run.failed, batches(run)) == ({"w1"}, [["w1"]])
    assert pool.requests("_pool_firewall")["w1"]["allow_cut_off"] is True
    swap = pool.requests("_shared_port")["w1"]
    assert (swap["state"], swap["timeout"], swap["allow_unguarded_swap"]) == ("absent", 20, True)
