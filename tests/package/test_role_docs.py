"""What ansible-doc says of each role, against the role's files."""

import re

import pytest
import yaml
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


def test_each_task_passes_the_variables_that_its_action_reads_and_no_others(role):
    for task in yaml.safe_load(tasks_of(role)["main"]):
        action = next(key for key in task if "." in key)
        if not action.startswith(COLLECTION):
            continue
        source = (PROJECT / f"plugins/action/{action.rpartition('.')[2]}.py").read_text()
        read = set(re.findall(r'\bgiven(?:\.|, ")(\w+)', source))
        if "self.whole_pool" in source:
            read.add("poolnet_members_file")
        if "admission(given" in source:
            flows = (PROJECT / "plugins/plugin_utils/_flows.py").read_text()
            read |= SPECS.keys() & re.findall(r"\w+", flows)
        if "self.pool" in source or "own_kinds" in source:
            read |= {name for name in SPECS if name.endswith("_group")}
        if "PathAction):" in source:
            read.add("pool_smoke_timeout")
        assert SPECS.keys() & task[action] == read, action


def test_the_examples_set_only_its_options(role):
    for entry in entry_points(role).values():
        named = re.findall(r"^ +((?:pool|shared_port)\w*_\w+):", entry["examples"], re.MULTILINE)
        assert set(named) <= entry["options"].keys()
