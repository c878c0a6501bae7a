"""What ansible-doc says of each role, against the role's files."""

import re

import pytest
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._inventory.variables import SPECS
from lab.playbooks import PROJECT
from package.copies import COLLECTION
from package.public import ROLES, entry_points

pytestmark = pytest.mark.parametrize("role", ROLES)


def tasks_of(role):
    return {file.stem: file.read_text() for file in PROJECT.glob(f"roles/{role}/tasks/*.yml")}


def test_each_entry_point_is_described(installed, role):
    name = f"{COLLECTION}.{role}"
    shown = installed.doc("--type=role", name)[name]["entry_points"]
    tasks = tasks_of(role)
    assert set(shown) == {file for file in tasks if not file.startswith("_")}
    for entry in shown.values():
        assert all(map(entry.get, ("short_description", "description", "author")))
        assert name in entry["examples"]
        assert all(each["description"] and each["type"] for each in entry["options"].values())


def test_each_variable_with_its_prefix_is_an_option_unless_only_a_playbook_reads_it(role):
    shown = {name for entry in entry_points(role).values() for name in entry["options"]}
    hidden = {name for name in SPECS if name.startswith(role)} - shown
    assert hidden <= {"pool_firewall_export_folder", "pool_health_sample"}


def test_the_examples_set_only_its_options(role):
    for entry in entry_points(role).values():
        named = re.findall(r"^ +((?:pool|shared_port)\w*_\w+):", entry["examples"], re.MULTILINE)
        assert set(named) <= entry["options"].keys()
