"""The playbooks on the controller. Every host is local, and no play gets as far as one."""

import csv

from lab.playbooks import PROJECT, run_tool

INVENTORY = """\
[managers]\r
cm poolnet_addresses="192.0.2.1, [2001:DB8::1]"\r
[rack-1]\r
192.0.2.[2:3]\r
[worker:children]\r
rack-1\r
[web]\r
www poolnet_addresses=nonsense/99\r
[all:vars]\r
ansible_connection=local\r
poolnet_central_manager_group=managers\r
poolnet_port=" 9700"\r
"""


def run(tmp_path, playbook, *arguments):
    (tmp_path / "hosts").write_text(INVENTORY)
    return run_tool(
        "ansible-playbook", "-i", "hosts", str(PROJECT / playbook), *arguments, folder=tmp_path
    )


def test_flows_are_exported_from_the_inventory_alone(tmp_path):
    result = run(tmp_path, "playbooks/flows.yml", "--limit=cm")
    assert result.status == 0, result.output
    with (tmp_path / "pool-flows.csv").open() as file:
        rows = [list(row.values())[2:] for row in csv.DictReader(file)]
    assert [
        "9700",
        "worker",
        "central_manager",
        "192.0.2.2 192.0.2.3",
        "192.0.2.1 2001:db8::1",
    ] in rows
    assert "| 9700 | central_manager | worker |" in (tmp_path / "pool-flows.md").read_text()


def test_a_variable_that_refers_to_nothing_is_named(tmp_path):
    result = run(tmp_path, "site.yml", "--tags=none", "-e", '{"poolnet_addresses": "{{ typo }}"}')
    assert result.status
    assert "cm: poolnet_addresses: " in result.output
    assert "'typo' is undefined" in result.output
