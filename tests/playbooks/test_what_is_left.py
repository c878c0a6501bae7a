"""What a run says of the hosts and the parts that it did not finish, and how it shows diffs."""

import re

DONE = "Nothing is left to do"
FOR_ALL = {"pool_firewall_submit_networks": ["198.51.100.0/24"]}


def next_steps(run):
    return run.output.rpartition("Next:\n")[2].partition("\nok: ")[0]


def test_a_run_on_the_servers_names_the_workers_that_lack_a_network_and_asks_none(pool):
    only_for_servers = {"pool_firewall_worker_networks": ["203.0.113.0/24"]}
    pool.write("group_vars/all.yml", FOR_ALL | only_for_servers)
    pool.set_groups(central_manager="cm", submit="s", worker="w1 w2 w3 w4")
    pool.write("host_vars/w4.yml", {"pool_firewall_submit_networks": []})
    said = next_steps(pool.run("site.yml", "--limit=cm,s", "--tags=firewall"))
    assert "3 workers (w1, w2, w3) still lack 198.51.100.0/24, of pool_firewall_submit_net" in said
    assert (said.count("198.51.100.0"), said.count("203.0.113.0")) == (1, 0)
    assert "Outside --limit, and not looked at: 4 workers (w1, w2, w3, w4)." in said
    assert "Left out by the tags, and not looked at: sysctl, shared_port, collector, watch" in said
    assert {host for host, _requests, _is_survey in pool.calls()} == {"cm", "s"}


def test_only_a_whole_run_has_nothing_left_to_do(pool):
    pool.set_groups(central_manager="cm", worker="w1")
    assert DONE in pool.run("playbooks/restart.yml", "--limit=w1", converged="w1").output
    run = pool.run("playbooks/remove.yml", "--limit=w1", "--check", converged="w1")
    assert "1 central manager (cm). Nothing was removed there." in next_steps(run)
    assert DONE not in run.output


def test_hosts_that_were_passed_over_are_left_to_do(pool):
    pool.set_groups(central_manager="cm", worker="w1 w2 w3")
    pool.write("host_vars/w3.yml", {"poolnet_log_in": False})
    said = next_steps(
        pool.run("site.yml", "--tags=shared_port", is_put_off="w1", needs_restart="w2")
    )
    assert "w1: the daemon is as it was." in said
    assert "w2: restart HTCondor" in said
    assert "w3: passed over (poolnet_log_in)" in said


def test_a_slice_names_the_hosts_that_only_the_members_file_has(pool):
    pool.write(
        "group_vars/all.yml", {"poolnet_members_file": str(pool.folder / "pool-members.json")}
    )
    pool.run("playbooks/members.yml")
    pool.set_groups(central_manager="cm1 cm2", submit="s1 s2", worker="w1")
    said = next_steps(pool.run("site.yml", "--tags=watch", "--check", "--limit=w1"))
    assert "Only in poolnet_members_file, and not looked at: 2 workers (w2, w3)." in said


def test_each_diff_comes_once_under_the_names_of_its_hosts(pool):
    pool.set_groups(central_manager="cm", worker="w1 w2 w3")
    run = pool.run("site.yml", "--check", "--diff", "--tags=sysctl,watch", converged="w3")
    unit = "--- before: unit\n+++ after: unit\n@@ -0,0 +1 @@\n"
    assert re.findall(r"(?s)=== On (.*?):\n(.*?)\n\n", run.output) == [
        ("w1, w2, cm", "*** it: old -> new"),
        ("w1, w2", f"{unit}+['worker']"),
        ("cm", f"{unit}+['central_manager']"),
    ]
    assert run.output.count("+++") == 2
