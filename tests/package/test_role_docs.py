"""What ansible-doc says of each role, against the role's files."""

import re

import pytest
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._variables import READERS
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
    included = {file for file in tasks if f"{file}.yml" in "".join(tasks.values())}
    assert set(shown) == set(tasks) - included
    for entry in shown.values():
        assert all(map(entry.get, ("short_description", "description", "author")))
        assert name in entry["examples"]
        assert all(each["description"] and each["type"] for each in entry["options"].values())


def test_each_variable_that_its_actions_read_is_an_option(role):
    actions = re.findall(rf"{COLLECTION}\.(_\w+):", "".join(tasks_of(role).values()))
    source = "".join((PROJECT / f"plugins/action/{name}.py").read_text() for name in actions)
    read = READERS.keys() & re.findall(r'"(\w+)"', source)
    assert read
    assert read <= entry_points(role)["main"]["options"].keys()


def test_the_examples_set_only_its_options(role):
    for entry in entry_points(role).values():
        named = re.findall(r"^ +((?:pool|shared_port)\w*_\w+):", entry["examples"], re.MULTILINE)
        assert set(named) <= entry["options"].keys()
