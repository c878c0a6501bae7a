"""The order of a rollout, what stops it and what does not, under the real ansible-playbook."""

import re

import pytest

SYSCTL = ("site.yml", "--tags=sysctl")


def batches(run):
    plays = re.split(r"PLAY \[", run.output)
    rollout = [play for play in plays if play.startswith("Change the") and "no hosts" not in play]
    return [sorted(set(re.findall(r"(?m)^(?:changed|fatal): \[(\w+)\]", play))) for play in rollout]


@pytest.mark.parametrize("playbook", ["site.yml", "playbooks/remove.yml"])
def test_each_kind_has_its_canary_and_central_managers_go_alone(pool, playbook):
    pool.set_groups(central_manager="cm1 cm2", submit="s1 s2 s3 cm1", worker="s3 w1 w2 w3")
    run = pool.run(playbook, "--tags=sysctl")
    assert run.status == 0
    assert batches(run) == [["w1"], ["w2", "w3"], ["s3"], ["s1", "s2"], ["cm1"], ["cm2"]]
    assert "8 hosts (8 changed)." in run.output


def test_a_dead_canary_passes_its_turn_on_and_is_listed_at_the_end(pool):
    run = pool.run("site.yml", down="w1 w3 s1")
    assert batches(run) == [["w2"], ["s2"], ["cm1"], ["cm2"]]
    assert (run.status, run.failed) == (4, {"w1", "w3", "s1"})
    assert "w2, s2, cm1, cm2: Not tested: the paths to and from s1, which seems to be" in run.output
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
    assert list(pool.requests("sysctl")) == ["cm2"]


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
    assert set(pool.requests("sysctl")) - {"w3"} == {"w1", "w2"}
    assert set(pool.requests("shared_port")) - {"w3"} == {"w1"}


def test_after_a_failure_no_host_of_the_batch_begins_another_step(pool):
    run = pool.run("site.yml", "--forks=1", fails_firewall="w2")
    assert (run.status, run.changed) == (2, {"w1"})
    assert [list(pool.requests(part)) for part in ("sysctl", "watch")] == [["w1", "w2"], ["w1"]]
    assert "w1, w2: set it to new (was old)" in run.output
    assert "run again for: cm1,cm2,s1,s2,w2,w3" in run.output


def test_a_sound_worker_is_changed_and_tested_in_one_task(pool):
    run = pool.run("site.yml", "--limit=worker")
    assert "w1, w2, w3: Handoffs were answered on the node and on 8 paths." in run.output
    assert re.search(r"(?m)^w3 +: ok=2 +changed=1 .* skipped=0 ", run.output)


def test_a_host_waits_for_the_trial_of_its_rules_before_it_goes_on(pool):
    run = pool.run("site.yml", "--limit=w1", in_doubt="w1")
    asked = [
        (part, request.get("step"))
        for host, requests, is_survey in pool.calls()
        if host == "w1" and not is_survey
        for part, request in requests.items()
        if part != "command"
    ]
    trial = [("firewall", step) for step in ("apply", "try", "confirm")]
    assert (run.status, asked[2:]) == (0, [*trial, ("watch", None), ("paths", None)])


def test_a_move_to_another_port_is_tested_whatever_the_tags(pool):
    run = pool.run("site.yml", "--limit=w1", "--tags=shared_port", moved="w1", drops="w1")
    assert run.failed == {"w1"}
    assert "cm1 cannot reach w1" in run.output


def test_check_mode_is_the_survey_and_reports_every_hosts_problems(pool):
    run = pool.run("site.yml", "--check", refuses_sysctl="w1 s2", refuses_firewall="s2", down="w2")
    assert (run.failed, run.changed) == ({"w1", "w2", "s2"}, {"w3", "s1", "cm1", "cm2"})
    assert "s2: sysctl must not change. firewall must not change." in run.output
    assert all(is_survey or "command" in its for _host, its, is_survey in pool.calls())


def test_only_hosts_that_differ_go_through_the_batches_and_all_are_tested(pool):
    run = pool.run("site.yml", converged="w1 s1 s2 cm1")
    assert (run.status, batches(run)) == (0, [["w2"], ["w3"], ["cm2"]])
    assert "w1, w2, w3: Handoffs were answered on the node and on 8 paths." in run.output
    assert "s1, s2, cm1, cm2: Handoffs were answered on the node and on 3 paths." in run.output


def test_a_host_that_is_refused_is_left_out_before_any_other_changes(pool):
    run = pool.run("site.yml", "--limit=worker", refuses_shared_port="w1")
    assert (run.status, batches(run)) == (2, [["w2"], ["w3"]])
    assert "Refused, with nothing changed there:\n  w1: shared_port must not" in run.output


@pytest.mark.parametrize("refusal", [{"refuses_firewall": "w3"}, {"refuses_collector": "cm2"}])
def test_a_refusal_that_bears_on_other_hosts_stops_them_all(pool, refusal):
    run = pool.run("site.yml", **refusal)
    assert (run.status, run.changed) == (2, set())
    assert f"No host is changed while {next(iter(refusal.values()))} refuses" in run.output


def test_an_unchanged_host_with_a_broken_path_fails_and_holds_no_other_up(pool):
    run = pool.run("site.yml", "--limit=worker", converged="w1", drops="w1")
    assert (run.status, run.failed, run.changed) == (2, {"w1"}, {"w2", "w3"})
    assert "Failed:\n  w1: cm1 cannot reach w1" in run.output


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ({"fails": "w1"}, "3 hosts (1 failed, 2 not finished).\nFailed:\n  w1: it broke."),
        ({"down": "w1 w2 w3"}, "3 hosts (3 not reached)."),
    ],
)
def test_a_run_that_ansible_ends_early_still_ends_with_one_summary(pool, fault, told):
    run = pool.run(*SYSCTL, "--limit=worker", **fault)
    assert run.output.count("site.yml: 3 hosts") == 1
    assert told in run.output
    assert "run again for: w1,w2,w3" in run.output.rpartition("PLAY RECAP")[2]


def test_removal_asks_for_no_setting_that_the_inventory_still_has(pool):
    pool.write("group_vars/all.yml", {"poolnet_condor_settings": {"MAX_ACCEPTS_PER_CYCLE": 20}})
    pool.run("playbooks/remove.yml", "--tags=sysctl", "--limit=w1")
    assert pool.requests("sysctl")["w1"]["condor_settings"] == {}


def test_the_tag_none_contacts_no_host_and_claims_nothing(pool):
    run = pool.run("site.yml", "--tags=none")
    assert (run.status, pool.calls()) == (0, [])
    assert "No host was contacted." in run.output


def test_a_run_that_changes_nothing_asks_each_worker_once_and_is_short(pool):
    pool.set_groups(central_manager="cm", submit="s", worker="w1 w2 w3 w4 w5 w6")
    named = "-eansible_python_interpreter=/usr/bin/python3"
    run = pool.run("site.yml", named, converged=" ".join(pool.addresses))
    hosts = [host for host, _requests, _surveys in pool.calls()]
    assert (run.status, [hosts.count(each) for each in pool.addresses]) == (0, [3, 3, *[1] * 6])
    assert len(run.output.splitlines()) < 120


def test_servers_outside_the_limit_probe_at_the_same_time(pool):
    run = pool.run("playbooks/smoke.yml", "--limit=w1", meet="cm1 cm2 s1 s2")
    assert "w1: Handoffs were answered on the node and on 8 paths." in run.output


def test_removal_passes_its_variables_and_ends_with_the_smoke_test(pool):
    variables = "pool_firewall_allow_cut_off=yes shared_port_timeout=20"
    variables += " shared_port_allow_unguarded_swap=yes"
    run = pool.run("playbooks/remove.yml", "--limit=worker", "-e", variables, drops="cm1")
    assert (run.failed, batches(run)) == ({"w1"}, [["w1"]])
    assert pool.requests("firewall")["w1"]["allow_cut_off"] is True
    swap = pool.requests("shared_port")["w1"]
    assert (swap["state"], swap["timeout"], swap["allow_unguarded_swap"]) == ("absent", 20, True)
