"""Workers that Ansible does not log in to."""

import json

import pytest

HEALTH = "playbooks/health.yml"


def report(pool):
    return json.loads((pool.folder / "pool-health.json").read_text())


def called_by(pool, host):
    return " ".join(
        str(its["paths"]["addresses"]) for h, its, _ in pool.calls() if h == host and "paths" in its
    )


@pytest.mark.parametrize(
    "variables", [{"poolnet_log_in": " No"}, {"ansible_shell_type": "powershell"}]
)
def test_a_windows_worker_is_admitted_and_probed_and_gets_no_ssh(pool, variables):
    pool.set_groups(central_manager="cm1", worker="w1 w2")
    pool.write("host_vars/w2.yml", variables)
    done = pool.run("site.yml")
    assert (done.status, "w2: Handoffs were answered on 1 path." in done.output) == (0, True)
    assert "w2" not in {host for host, *_ in pool.calls()}
    assert pool.addresses["w2"] in called_by(pool, "cm1")
    assert pool.addresses["w2"] in str(pool.requests("firewall")["cm1"])
    assert pool.run(HEALTH, listed="w2", drops="w2").status == 2
    assert "w2" not in {host for host, *_ in pool.calls()}
    assert [(c["id"], c["hosts"]) for c in report(pool)["causes"]] == [("path_broken", ["w2"])]


def test_a_server_in_the_run_must_take_logins(pool):
    pool.write("host_vars/s1.yml", {"poolnet_log_in": False})
    assert "s1: poolnet_log_in: " in pool.run("site.yml").output
    assert pool.calls() == []


def test_a_worker_that_only_the_collector_knows_is_probed_and_never_called_healthy(pool):
    pool.set_groups(central_manager="cm1", worker="w1", others="c1")
    assert pool.run(HEALTH, unlisted="c1").status == 0
    name, written = f"cloud-{pool.addresses['c1']}", report(pool)
    assert (written["status"], written["hosts"][name]["status"]) == ("unknown", "unknown")
    assert written["hosts"]["cm1"]["paths"][name] == {"outcome": "answered"}
    assert written["not_in_inventory"] == {"count": 1, "machines": [name]}


def test_from_the_collector_no_worker_is_logged_in_to_and_a_missing_one_is_named(pool):
    pool.set_groups(central_manager="cm1", worker="w1 w2")
    assert pool.run(HEALTH, "-e", "pool_health_source=Collector", listed="w1").status == 2
    assert {host for host, *_ in pool.calls()} == {"cm1"}
    statuses = {host: its["status"] for host, its in report(pool)["hosts"].items()}
    assert statuses == {"cm1": "healthy", "w1": "unknown", "w2": "critical"}
