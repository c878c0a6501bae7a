"""Every public name of a release still exists. A file in released/ is never edited.

For a new release, write `sorted(public_names(FOLDER))` to a new file there.
"""

import importlib
import json
import re
import sys
from pathlib import Path

import pytest
import yaml
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.catalogue import (
    CATALOGUE,
)
from lab.playbooks import PROJECT
from package.copies import succeed
from package.public import MODULES, ROLES, entry_points

# The changelog gives the step for each.
CHANGED_DEFAULTS = {
    'variable pool_firewall_action str "drop"',
    "variable pool_watch_keep_days int 30",
}


def variables():
    for name, spec in yaml.safe_load((PROJECT / "meta/variables.yml").read_text()).items():
        yield f"variable {name} {spec['type']} {json.dumps(spec.get('default'))}"
        yield from (f"variable {name} choice {each}" for each in spec.get("choices", ()))


def roles():
    for role in ROLES:
        for name in entry_points(role):
            if (PROJECT / f"roles/{role}/tasks/{name}.yml").exists():
                yield f"role {role} {name}"


def playbooks():
    for file in [PROJECT / "site.yml", *PROJECT.glob("playbooks/[!_]*.yml")]:
        name = file.relative_to(PROJECT)
        listed = succeed("ansible-playbook", "-i", "nobody,", "--list-tags", file).output
        tags = ",".join(re.findall(r"TASK TAGS: \[(.*)\]", listed))
        yield f"playbook {name}"
        yield from (f"playbook {name} tag {tag}" for tag in re.findall(r"\w+", tags))


def fields(returned, prefix=""):
    for name, entry in returned.items():
        yield f"{prefix}{name} {entry['type']}"
        yield from fields(entry.get("contains", {}), f"{prefix}{name}.")


def modules():
    """From their documentation, which test_module_docs.py holds to the code."""
    for module in MODULES:
        code = f"ansible_collections.poolnet.htcondor.plugins.modules.{module}"
        texts = vars(importlib.import_module(code))
        yield f"module {module}"
        for name, option in yaml.safe_load(texts["DOCUMENTATION"]).get("options", {}).items():
            default = json.dumps(option.get("default"))
            yield f"module {module} option {name} {option['type']} {default}"
        yield from (
            f"module {module} returns {each}" for each in fields(yaml.safe_load(texts["RETURN"]))
        )


def findings():
    return (f"finding {name}" for name in CATALOGUE)


def daemon_flags(folder):
    program = folder / "poolnet-shared-port"
    succeed(sys.executable, "-m", "plugins.plugin_utils._daemon_file", program)
    for command in ([], ["status"]):
        shown = succeed(sys.executable, program, *command, "--help").output
        for flag in re.findall(r"(?m)(?:^  |, )(--?[\w-]+)", shown):
            yield " ".join(["daemon", *command, flag])


def public_names(folder):
    return {*variables(), *roles(), *playbooks(), *modules(), *findings(), *daemon_flags(folder)}


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0", "0.3.0", "0.4.0"])
def test_its_public_names_still_exist(tmp_path, release):
    released = (Path(__file__).parent / f"released/{release}.txt").read_text().splitlines()
    assert sorted(set(released) - public_names(tmp_path) - CHANGED_DEFAULTS) == []
