"""playbooks/health.yml under the real ansible-playbook, on hosts that cannot be diagnosed."""

import json

import pytest
from lab.playbooks import run_tool

# One host's SSH command fails at once, and the other's Python is missing. Nothing is sent.
INVENTORY = """\
[central_manager]
cm ansible_connection=local ansible_become=false ansible_python_interpreter=/no/python
[submit]
[worker]
w1 ansible_host=127.0.0.1 ansible_ssh_common_args='-o ProxyCommand=false'
"""


def run(folder, inventory=INVENTORY, **variables):
    (folder / "hosts").write_text(inventory)
    variables = json.dumps({"pool_health_report_folder": str(folder / "new folder")} | variables)
    return run_tool(
        "ansible-playbook", "-i", str(folder / "hosts"), "playbooks/health.yml", "-e", variables
    )


def test_hosts_that_cannot_be_checked_are_findings(tmp_path):
    assert run(tmp_path).status == 2
    hosts = json.loads((tmp_path / "new folder/pool-health.json").read_text())["hosts"]
    found = {host: [each["id"] for each in entry["findings"]] for host, entry in hosts.items()}
    assert found == {"w1": ["host_unreachable"], "cm": ["check_failed"]}


def test_never_still_prints_the_verdict(tmp_path):
    done = run(tmp_path, pool_health_fail_on="Never")
    assert done.status == 0
    assert "CRITICAL: 2 hosts (2 critical)." in done.output


def test_a_wrong_duration_is_named(tmp_path):
    done = run(tmp_path, pool_health_since="soon")
    assert done.status
    assert "pool_health_since: 'soon' must be a duration" in done.output


@pytest.mark.parametrize(("sample", "workers"), [(3, 3), ("1 %", 1), ("25%", 5)])
def test_a_sample_takes_every_server_and_says_what_it_left_out(tmp_path, sample, workers):
    done = run(tmp_path, INVENTORY.replace("w1 ", "w[1:20] "), pool_health_sample=sample)
    report = json.loads((tmp_path / "new folder/pool-health.json").read_text())
    assert "cm" in report["hosts"]
    assert (len(report["hosts"]), report["left_out"]) == (workers + 1, 20 - workers)
    assert f"Not checked: {20 - workers} hosts" in " ".join(done.output.split())


def test_the_failure_is_booked_to_the_host_at_fault_and_ends_the_play(pool):
    after = {"ansible.builtin.debug": {"msg": "went on"}}
    play = {"roles": ["poolnet.htcondor.pool_health"], "tasks": [after]}
    done = pool.run(play, "-e", "pool_health_metrics_file=pool.prom", drops="w3")
    assert (done.status, done.failed) == (2, {"w3"})
    assert "went on" not in done.output
    assert 'id="path_broken",severity="critical"} 1' in (pool.folder / "pool.prom").read_text()
