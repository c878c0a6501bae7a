"""Ansible as people set it up: ansible.cfg, the names of hosts, and the command line."""

import json
import sys

import pytest
from lab.playbooks import PROJECT

# All at once, since each run takes seconds.
UNUSUAL = """\
[defaults]
private_role_vars = true
jinja2_native = true
inject_facts_as_vars = false
hash_behaviour = merge
gathering = smart
fact_caching = jsonfile
fact_caching_connection = facts
strategy = free
any_errors_fatal = true
force_handlers = true
error_on_undefined_vars = false
deprecation_warnings = false
[inventory]
host_pattern_mismatch = error
[privilege_escalation]
become = true
[tags]
skip = slow
"""
# Some of those settings are themselves deprecated.
QUIETLY = {"ANSIBLE_DEPRECATION_WARNINGS": "0"}


@pytest.fixture(autouse=True)
def _small(pool):
    pool.set_groups(central_manager="cm", worker="w1", web="www")


def said(run):
    return " ".join(run.output.split())


@pytest.mark.parametrize("playbook", ["site.yml", "playbooks/remove.yml", "playbooks/health.yml"])
def test_unusual_settings_and_names_change_no_request(pool, playbook):
    def requests(**settings):
        period = "-epool_health_since=2020-01-01 pool_health_until=2020-01-02"
        assert pool.run(playbook, period, settings=settings, staged="7").status == 0
        return sorted(
            json.dumps(its, sort_keys=True).replace("127.0.0.1", "cm")
            for _host, its, _surveys in pool.calls()
            if "command" not in its
        )

    pool.set_groups(central_manager="cm", worker="7")
    usual = requests()
    pool.set_groups(central_manager="127.0.0.1", worker="7")
    pool.write("ansible.cfg", UNUSUAL)
    assert requests(**QUIETLY) == usual


def test_a_dead_host_is_passed_over_although_errors_are_fatal(pool):
    pool.set_groups(worker="w1 w2")
    settings = {"ANSIBLE_ANY_ERRORS_FATAL": "true"}
    run = pool.run("site.yml", "--tags=sysctl", down="w1", settings=settings)
    assert (run.status, list(pool.requests("sysctl"))) == (4, ["w2"])
    assert "run again for: w1" in run.output


def test_a_role_whose_hosts_wait_for_each_other_refuses_the_free_strategy(pool):
    play = {"roles": ["poolnet.htcondor.pool_collector"]}
    run = pool.run(play, settings={"ANSIBLE_STRATEGY": "free"})
    assert (run.status, pool.calls()) == (2, [])
    assert "Set strategy: linear" in said(run)


def test_one_machine_under_two_names_is_refused(pool):
    pool.write("host_vars/w1.yml", {"ansible_host": pool.addresses["cm"]})
    run = pool.run("site.yml", "--limit=w1")
    assert (run.status, pool.calls()) == (2, [])
    assert "w1: ansible_host: cm is the same machine" in said(run)


@pytest.mark.parametrize(
    ("playbook", "choice", "message"),
    [
        (
            "site.yml",
            "--tags=sysctl,firewal",
            "no task has the tag firewal. Did you mean firewall?",
        ),
        ("playbooks/remove.yml", "--skip-tags=fw", "--skip-tags: no task has the tag fw."),
        ("playbooks/health.yml", "--tags=firewall", "The tags are health."),
        ("playbooks/smoke.yml", "--skip-tags=smoke", "leave no task"),
        ("playbooks/flows.yml", "--limit=www", "--limit www matches no host of the pool"),
    ],
)
def test_a_choice_that_misses_says_that_nothing_ran(pool, playbook, choice, message):
    run = pool.run(playbook, choice)
    assert (run.status, pool.calls()) == (2, [])
    assert message in said(run)
    assert "Nothing ran." in said(run)


def test_a_playbook_that_imports_ours_keeps_its_own_tags_and_hosts(pool):
    pool.write("more.yml", [{"debug": {"msg": "served"}, "tags": "nginx"}])
    own = {"hosts": "web", "gather_facts": False}
    own["tasks"] = [{"include_tasks": "more.yml", "tags": "always"}]
    pool.write("all.yml", [{"import_playbook": str(PROJECT / "playbooks/health.yml")}, own])
    run = pool.run(pool.folder / "all.yml", "--tags=nginx", "--limit=www")
    assert (run.status, "served" in run.output) == (0, True)
    assert "Did you mean health?" in said(pool.run(pool.folder / "all.yml", "--skip-tags=helth"))


@pytest.mark.parametrize("module", ["health", "handoff", "port_info"])
def test_a_module_on_an_old_python_says_which_to_name(pool, module):
    run = pool.ad_hoc("w1", module, "-e", "ansible_python_interpreter=/bin/py", old_python="w1")
    assert run.status == 2
    assert "/bin/py is Python 3.6" in run.result["msg"]
    assert "ansible_python_interpreter=/usr/bin/python3.11" in run.result["msg"]
    assert "SyntaxError" not in run.output


def test_an_old_python_that_was_found_earlier_is_not_blamed_for_another_failure(pool):
    found = {"set_fact": {"discovered_interpreter_python": "/bin/py", "cacheable": True}}
    play = {"pre_tasks": [found], "roles": ["poolnet.htcondor.pool_sysctl"]}
    named = "ansible_python_interpreter=/usr/bin/python3.11"
    assert "w1: it crashed." in pool.run(play, "--limit=w1", "-e", named, crashes="w1").output


def test_a_module_still_runs_in_the_background(pool):
    python = f"ansible_python_interpreter={sys.executable} ansible_async_dir={pool.folder}"
    task = {"poolnet.htcondor.health": {"log_dir": str(pool.folder)}, "async": 60, "poll": 0}
    run = pool.run({"hosts": "localhost", "tasks": [task]}, "-v", "-e", python)
    assert "ansible_job_id" in run.output
