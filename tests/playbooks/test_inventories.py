"""Inventories as people write them, under the real ansible-playbook. No play reaches a host."""

import csv
import json
import re

import pytest
from lab.playbooks import PROJECT, run_tool

# Should a play try a host after all, SSH fails at once and sends nothing.
NO_SSH = ("--ssh-common-args=-o ProxyCommand=false",)
COLLECTION = {"ANSIBLE_COLLECTIONS_PATH": str(PROJECT / "collections")}
CLEAN = """\
[central_manager]
cm1 poolnet_addresses=192.0.2.1,2001:db8::1
cm2 ansible_host=192.0.2.2
[submit]
s ansible_host=192.0.2.3
[worker]
192.0.2.11
192.0.2.12
2001:db8::13
[all:vars]
poolnet_port=9700
poolnet_trusted_networks=['198.51.100.0/24', '2001:db8:1::/48']
pool_firewall_collector_udp=true
"""
MESSY = """\
# An SSH address that differs from the pool's, child groups, and a host that is in no pool.
[head-nodes]
cm1 ansible_host=203.0.113.1 poolnet_addresses="192.0.2.1:9618, [2001:DB8:0::1], 192.0.2.1"
cm2 ansible_host=192.0.2.2:2222
[submit]
s  poolnet_addresses=::ffff:192.0.2.3
s
[rack-1]
192.0.2.[11:12]:2222
[rack_2]
192.0.2.12
[2001:db8::13]:2222
[worker:children]
rack-1
rack_2
[web]
www poolnet_addresses=nonsense/99
[all:vars]
poolnet_central_manager_group=head-nodes
poolnet_port=" 9700"
poolnet_trusted_networks=198.51.100.77/24 ,[2001:db8:1::5]/48,198.51.100.0/24,
pool_firewall_collector_udp=Yes
""".replace("\n", " \r\n")
YAML = """\
all:
  children:
    htcondor:
      vars:
        poolnet_worker_group: execute
        poolnet_port: "9700"
        poolnet_trusted_networks: "{{ groups.monitors | map('extract', hostvars, 'net') | list }}"
        pool_firewall_collector_udp: "True"
      children:
        central_manager:
          hosts:
            cm1: {poolnet_addresses: [192.0.2.1, "2001:db8::1"]}
            cm2: {poolnet_addresses: "{{ private }}", private: 192.0.2.2}
        submit:
          hosts:
            Submit node 1: {ansible_host: 192.0.2.3}
        execute:
          hosts: {"192.0.2.[11:12]": null, "2001:db8::13": null}
    monitors:
      hosts: {m1: {net: 198.51.100.0/24}, m2: {net: "2001:db8:1::/48"}}
"""
LISTED = {
    "central_manager": {"hosts": ["cm1", "cm2"]},
    "submit": {"hosts": ["s"]},
    "worker": {"hosts": ["192.0.2.11", "192.0.2.12", "2001:db8::13"]},
    "all": {
        "vars": {
            "poolnet_port": 9700.0,
            "poolnet_trusted_networks": ["198.51.100.0/24, 2001:db8:1::/48"],
            "pool_firewall_collector_udp": 1,
        }
    },
    "_meta": {
        "hostvars": {
            "cm1": {"poolnet_addresses": ["192.0.2.1", "2001:db8::1"]},
            "cm2": {"poolnet_addresses": None, "ansible_host": "192.0.2.2"},
            "s": {"poolnet_addresses": [], "ansible_host": "192.0.2.3"},
        }
    },
}
DYNAMIC = f"#!/bin/sh\necho '{json.dumps(LISTED)}'\n"


def run(folder, inventory, playbook, *arguments, name="hosts", **settings):
    (folder / name).write_bytes(inventory.encode())
    (folder / name).chmod(0o755 if inventory.startswith("#!") else 0o644)
    command = ("ansible-playbook", "-i", name, str(PROJECT / playbook), *NO_SSH, *arguments)
    return run_tool(*command, folder=folder, **settings)


def flows(folder, inventory, *arguments, **options):
    done = run(folder, inventory, "playbooks/flows.yml", *arguments, **options)
    assert done.status == 0, done.output
    with (folder / "pool-flows.csv").open() as file:
        return [tuple(row.values())[1:] for row in csv.DictReader(file)]


def refusal(folder, inventory, *arguments):
    done = run(folder, inventory, "site.yml", *arguments)
    assert done.status
    assert "PLAY [Survey" not in done.output, "it went on to the nodes"
    return " ".join(done.output.split())


def turns(folder, inventory, *arguments, playbook="playbooks/health.yml", **options):
    """The hosts in the order in which they were tried."""
    done = run(folder, inventory, playbook, "--forks=1", *arguments, **options)
    return list(dict.fromkeys(re.findall(r"fatal: \[(.*?)\]: UNREACHABLE", done.output)))


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return flows(tmp_path_factory.mktemp("clean"), CLEAN)


def test_the_clean_form(clean):
    managers, workers = "192.0.2.1 192.0.2.2 2001:db8::1", "192.0.2.11 192.0.2.12 2001:db8::13"
    assert ("tcp", "9700", "central_manager", "worker", managers, workers) in clean
    trusted = "198.51.100.0/24 2001:db8:1::/48"
    assert ("udp", "9700", "trusted", "central_manager", trusted, managers) in clean


@pytest.mark.parametrize(
    ("inventory", "options"),
    [
        (MESSY, {}),
        (MESSY.replace("rack-1", "rack1"), {"ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS": "always"}),
        (YAML, {"name": "hosts.yml"}),
        (DYNAMIC, {}),
    ],
    ids=["ini", "ini without hyphens", "yaml", "dynamic"],
)
def test_another_form_gives_the_same_flows(tmp_path, clean, inventory, options):
    assert flows(tmp_path, inventory, **options) == clean
    assert run(tmp_path, inventory, "site.yml", "--tags=none", **options).status == 0


def test_a_limit_shortens_no_list(tmp_path, clean):
    assert flows(tmp_path, CLEAN, "--limit=s") == clean


def test_one_host_may_have_every_role_and_be_the_controller(tmp_path):
    inventory = "[central_manager]\nlocalhost\n[submit]\nlocalhost\n[worker]\nlocalhost\n"
    assert run(tmp_path, inventory, "site.yml", "--tags=none").status == 0


def test_workers_go_first_and_a_host_of_several_kinds_with_the_last(tmp_path):
    inventory = "[central_manager]\ncm\n[submit]\ns\ncm\n[worker]\ncm\nw2\ns\nw1\n[web]\nwww\n"
    assert turns(tmp_path, inventory) == ["w2", "w1", "s", "cm"]
    listed = run(tmp_path, inventory, "site.yml", "--list-hosts").output
    assert set(listed.rpartition("hosts (4):")[2].split()) == {"w1", "w2", "s", "cm"}


def test_a_name_with_a_space_takes_its_turn(tmp_path):
    assert turns(tmp_path, YAML, "--limit=submit:m1", name="hosts.yml") == ["Submit node 1"]


def test_a_playbook_that_imports_ours_may_give_it_variables(tmp_path):
    outer = [{"import_playbook": str(PROJECT / "playbooks/health.yml")}]
    outer[0]["vars"] = {"poolnet_worker_group": "compute"}
    (tmp_path / "outer.yml").write_text(json.dumps(outer))
    assert turns(tmp_path, "[compute]\nw\n", playbook=tmp_path / "outer.yml", **COLLECTION) == ["w"]


def test_a_worker_alone_needs_the_address_of_no_worker(tmp_path):
    inventory = CLEAN.replace("[worker]\n", "[worker]\nnew ansible_host=127.0.0.1\n")
    assert run(tmp_path, inventory, "site.yml", "--tags=none", "--limit=new").status == 0
    assert "new: ansible_host: 127.0.0.1/32 is loopback" in refusal(tmp_path, inventory)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[worker]", "[Workers]", "no group worker. Did you mean Workers?"),
        ("port=9700", "port=97OO", "cm1: poolnet_port: '97OO' must be a whole number from 1 to"),
        ("port=9700", "port=0", "65535 (The same on 5 more hosts.)"),
        ("port=9700", "prot=9700", "poolnet_prot: no such variable. Did you mean poolnet_port?"),
        ("port=9700", "addresses={{ typo }}", "'typo' is undefined"),
        ("=192.0.2.3", "=192.0.2.3 poolnet_worker_group=submit", "submit here and worker on other"),
        ("=192.0.2.3", "=192.0.2.333", "s: ansible_host: '192.0.2.333' is not an address"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named_before_any_host_is_tried(tmp_path, old, new, message):
    assert message in refusal(tmp_path, CLEAN.replace(old, new))


def test_a_misspelt_group_variable_is_named_although_it_empties_the_pool(tmp_path):
    inventory = "[compute]\nw\n[all:vars]\npoolnet_workers_group=compute\n"
    assert "Did you mean poolnet_worker_group?" in refusal(tmp_path, inventory)


def test_a_variable_that_may_be_the_users_own_is_only_a_warning(tmp_path):
    done = run(tmp_path, f"{CLEAN}poolnet_trusted=x\n", "site.yml", "--tags=none")
    assert done.status == 0
    assert "The nearest is poolnet_trusted_networks." in " ".join(done.output.split())


def test_the_check_cannot_be_skipped(tmp_path):
    assert "check of the inventory was skipped" in refusal(tmp_path, CLEAN, "--skip-tags=always")


def test_an_inventory_that_cannot_be_read_is_no_success(tmp_path):
    assert "has no hosts, or was not read" in refusal(tmp_path, "[worker\nw1\n")


def test_workers_that_are_only_a_network_have_rows_both_ways(tmp_path):
    servers = CLEAN[: CLEAN.index("[worker]")]
    rows = flows(tmp_path, f"{servers}[all:vars]\npool_firewall_worker_networks=10.20.0.0/16\n")
    assert ("tcp", "9618", "submit", "worker", "192.0.2.3", "10.20.0.0/16") in rows
    assert ("tcp", "9618", "worker", "submit", "10.20.0.0/16", "192.0.2.3") in rows
