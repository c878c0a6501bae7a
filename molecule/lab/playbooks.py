"""Run the collection's playbooks and modules on the lab, as a user would."""

from __future__ import annotations

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from .podman import LabError
from .pool import INVENTORY, STATE

PROJECT = STATE.parents[1]
_SETTINGS = str(Path(__file__).with_name("ansible.cfg"))
_RECAP = re.compile(
    r"^(\S+) +: ok=\d+ +changed=(\d+) +unreachable=(\d+) +failed=(\d+)", re.MULTILINE
)
# Ansible's warnings, and Python's where they point into the collection.
_DEPRECATION = re.compile(
    r"\[DEPRECATION WARNING\]: .{,200}|/plugins/\S+\.py:\d+: \w*DeprecationWarning: .{,200}"
)


class Run(NamedTuple):
    status: int
    output: str

    @property
    def changed(self) -> set[str]:
        return {row[0] for row in _RECAP.findall(self.output) if row[1] != "0"}

    @property
    def failed(self) -> set[str]:
        return {row[0] for row in _RECAP.findall(self.output) if row[2:] != ("0", "0")}

    @property
    def result(self) -> dict[str, Any]:
        """What an ad hoc command printed for its one host."""
        return dict(json.JSONDecoder().raw_decode(self.output.partition(" => ")[2])[0])


def environment() -> dict[str, str]:
    """Without Molecule's or make's settings: a user's clone has neither."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
    return kept | {
        "ANSIBLE_NOCOLOR": "1",
        "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "0",
        "ANSIBLE_DEPRECATION_WARNINGS": "1",
        # All but the one that Python prints each time that Ansible forks.
        "PYTHONWARNINGS": "default::DeprecationWarning,ignore:This process",
    }


def run_tool(*command: str, folder: Path = PROJECT, **variables: str) -> Run:
    """Raises LabError on a deprecation warning, so that every test looks for one."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment() | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if found := _DEPRECATION.findall(" ".join(done.stdout.split())):
        raise LabError(f"{command[0]} warned of a deprecation: {found[0]}\n{done.stdout}")
    return Run(done.returncode, done.stdout)


def attempt(
    playbook: str,
    *arguments: str,
    folder: Path = PROJECT,
    inventory: Path = INVENTORY,
    **variables: object,
) -> Run:
    command = ("ansible-playbook", "-i", str(inventory), playbook, *arguments)
    given = json.dumps({"poolnet_batches": "100%"} | variables)
    return run_tool(*command, "-e", given, folder=folder, ANSIBLE_CONFIG=_SETTINGS)


def play(playbook: str, *arguments: str, **options: Any) -> Run:  # noqa: ANN401 - as for attempt
    run = attempt(playbook, *arguments, **options)
    if run.status:
        raise LabError(f"{playbook} failed:\n{run.output}")
    return run


def ad_hoc(module: str, node: str, *options: str, **arguments: object) -> dict[str, Any]:
    """A module's result, with Ansible's exit status under `exit`."""
    command = ("ansible", "-i", str(INVENTORY), node, "--playbook-dir", "playbooks", *options)
    given = ("-a", json.dumps(arguments)) if arguments else ()
    run = run_tool(*command, "-m", f"poolnet.htcondor.{module}", *given)
    try:
        return run.result | {"exit": run.status}
    except ValueError:
        raise LabError(f"{module} gave no result:\n{run.output}") from None


def handoff(node: str, **arguments: object) -> dict[str, Any]:
    return ad_hoc("handoff", node, **arguments)
