"""The roles in a playbook of the user's own, and variables from wherever Ansible takes them."""

import json

import pytest
from lab.playbooks import run_tool

ROLES = ("pool_sysctl", "shared_port", "pool_firewall", "pool_smoke", "pool_health")


def play(*roles, **more):
    return {"roles": [f"poolnet.htcondor.{role}" for role in roles]} | more


def admitted(pool):
    return set(pool.requests("firewall")["w1"]["sets"]["pool"])


@pytest.fixture(autouse=True)
def _small(pool):
    pool.set_groups(central_manager="cm", worker="w1")


@pytest.mark.parametrize("playbook", ["site.yml", play("pool_firewall")], ids=["ours", "own"])
def test_inline_vault_values(pool, playbook):
    pool.write("password", "opens")

    def vaulted(text):
        command = ("ansible-vault", "encrypt_string", "--vault-password-file=password", text)
        output = run_tool(*command, folder=pool.folder).output
        return output[output.index("!vault") :].rstrip() + "\n"

    pool.write("host_vars/cm.yml", f"ansible_host: {vaulted('192.0.2.1')}")
    networks = f"poolnet_trusted_networks: {vaulted('198.51.100.0/24')}"
    networks += f"pool_firewall_submit_networks:\n  - {vaulted('203.0.113.0/24')}"
    pool.write("group_vars/all.yml", networks)
    assert pool.run(playbook, "--limit=w1", "--vault-password-file=password").status == 0
    assert admitted(pool) == {"192.0.2.1/32", "198.51.100.0/24", "203.0.113.0/24"}


def test_addresses_from_vars_files(pool):
    addresses = {"cm": "198.51.100.1", "w1": "198.51.100.2"}
    pool.write(
        "site.json", {"nics": addresses, "poolnet_addresses": "{{ nics[inventory_hostname] }}"}
    )
    assert pool.run(play("pool_firewall", vars_files=["site.json"]), "--limit=w1").status == 0
    assert admitted(pool) == {"198.51.100.1/32"}


def test_pipelining_from_vars_files(pool):
    pool.write("site.json", {"ansible_pipelining": False})
    pool.run(play("pool_sysctl", vars_files=["site.json"]), "--limit=w1")
    assert any("mkdir" in its["command"] for _host, its, _surveys in pool.calls())
    assert not pool.requests("sysctl")


def test_pipelining_from_the_environment(pool):
    pool.run(play("pool_sysctl"), "--limit=w1", settings={"ANSIBLE_PIPELINING": "false"})
    assert any("mkdir" in its["command"] for _host, its, _surveys in pool.calls())
    assert not pool.requests("sysctl")


@pytest.mark.parametrize("role", ROLES)
def test_a_typo_on_one_host_stops_the_role_on_all(pool, role):
    pool.write("host_vars/w1.yml", {"poolnet_prot": 9700})
    run = pool.run(play(role))
    assert "w1: poolnet_prot: no such variable. Did you mean poolnet_port?" in run.output
    assert (run.status, pool.calls()) == (2, [])


def test_a_wrong_parameter_of_a_role_is_named(pool):
    role = {"role": "poolnet.htcondor.shared_port", "shared_port_implementation": "pyhton"}
    run = pool.run({"roles": [role]})
    assert "shared_port_implementation: 'pyhton' must be one of auto, python, stock" in run.output
    assert (run.status, pool.calls()) == (2, [])


def test_ordinary_spellings_pass_although_the_spec_has_choices(pool):
    variables = {"shared_port_implementation": " Python ", "shared_port_max_waiting": "20 "}
    assert pool.run(play("shared_port", vars=variables | {"poolnet_port": ""})).status == 0
    asked = pool.requests("shared_port")["w1"]
    assert (asked["implementation"], asked["max_waiting"], asked["port"]) == ("python", 20, None)
    assert (asked["timeout"], asked["allow_unguarded_swap"]) == (300, False)


def test_the_daemons_role_needs_no_groups(pool):
    pool.set_groups(workers="w1", submit="s")
    assert pool.run(play("shared_port")).status == 0


def test_a_users_own_variable_that_resembles_ours(pool):
    run = pool.run("site.yml", "--tags=sysctl", "-e", "poolnet_gpu_worker_group=gpus")
    assert run.status == 0
    assert "poolnet_gpu_worker_group is no variable" in " ".join(run.output.split())


def test_hosts_whose_names_look_like_patterns(pool):
    pool.set_groups(central_manager="cm", worker="a,b !cm w*", web="a www")
    assert pool.run("playbooks/health.yml").status == 0
    hosts = json.loads((pool.folder / "pool-health.json").read_text())["hosts"]
    assert set(hosts) == set(pool.requests("diagnosis")) == {"cm", "a,b", "!cm", "w*"}


def test_each_module_gets_its_own_hosts_configuration_file(pool):
    pool.write("group_vars/all.yml", {"poolnet_condor_config": "/etc/{{ inventory_hostname }}"})
    assert pool.run(play(*ROLES)).status == 0
    asked = [
        (h, *each) for h, its, _ in pool.calls() for each in its.items() if "command" not in its
    ]
    assert len({part for _host, part, _request in asked}) >= 5
    assert all(request["condor_config"] == f"/etc/{host}" for host, _part, request in asked)


def test_a_role_asks_of_a_host_what_our_playbook_does(pool):
    def asked(playbook):
        assert pool.run(playbook, "-epool_collector_children=2").status == 0
        return [pool.requests(part) for part in ("sysctl", "shared_port", "collector", "firewall")]

    assert asked(play("pool_collector", *ROLES[:3])) == asked("site.yml")


def test_under_the_free_strategy_each_host_is_summed_up_by_itself(pool):
    run = pool.run(play("pool_sysctl", "shared_port", strategy="free"), converged="cm")
    assert run.status == 0
    for role in ("pool_sysctl", "shared_port"):
        assert run.output.count(f"{role}: 1 host (1 changed).") == 1
        assert run.output.count(f"{role}: 1 host (1 unchanged).") == 1


def test_the_smoke_test_passes_on_the_nodes_doubts(pool):
    assert "w1: Not tested: A doubt." in pool.run(play("pool_smoke"), doubts="w1").output


def test_the_smoke_test_spares_a_node_only_where_this_run_staged_the_daemon(pool):
    run = pool.run(play("shared_port", "pool_smoke"), "--limit=w1", staged="w1")
    assert run.status == 0
    assert "w1: HTCondor is not running: nothing was tested." in run.output
    assert pool.run(play("pool_smoke"), "--limit=w1", staged="w1").failed == {"w1"}
