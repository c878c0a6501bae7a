"""What every site does with the collection: discover, health, site, enforcement and removal.

Each playbook runs on the inventory that discover.yml wrote, where a host has its full name.
"""

# ruff: noqa: S101
from __future__ import annotations

import contextlib
import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from . import short_jobs
from .health import fleet
from .nodes import serving, snapshot
from .playbooks import Run, play
from .pool import GATE, POOL, STATE, Node, can_connect, connection

INVENTORY = STATE / "site/pool-inventory.yml"
_VARIABLES = INVENTORY.with_name("group_vars") / "all"
_TO_SETTLE = 90  # seconds; health gives a daemon a minute to be listed


@contextlib.contextmanager
def taken_over(members: Sequence[Node] = POOL) -> Iterator[None]:
    """The block runs on a pool that enforces. Short jobs run until it begins, and during removal.

    A test that breaks the pool in the block stops them first.
    """
    short_jobs.start()
    before = snapshot(members)
    assert set(discover()) == {node.hostname for node in members}
    require_healthy()
    run("site.yml")
    assert {serving(node.name).kind for node in members} == {"python"}
    assert all(_admits_strangers(node) for node in members)
    stranger = [GATE.ipv4, GATE.ipv6]  # Its calls are on record now.
    set_variables("firewall", pool_firewall_action="drop", pool_firewall_let_go=stranger)
    run("site.yml")
    assert not any(_admits_strangers(node) for node in members)
    require_healthy()
    assert short_jobs.account().harm == []
    yield
    short_jobs.start()
    run("playbooks/remove.yml")
    assert {serving(node.name).kind for node in members} == {"stock"}
    assert not (differences := snapshot(members) ^ before), differences
    finished, harm = short_jobs.account()
    print(f"{finished} short jobs finished")
    assert harm == []


def discover() -> dict[str, Any]:
    """Write the inventory, and return each host's variables."""
    set_variables("connection", **connection())
    first_run: dict[str, Any] = {"poolnet_inventory_file": str(INVENTORY), **connection()}
    play("playbooks/discover.yml", inventory=Path(f"{POOL[0].hostname},"), **first_run)
    groups = yaml.safe_load(INVENTORY.read_text())["all"]["children"]
    return {host: own for group in groups.values() for host, own in group["hosts"].items()}


def set_variables(file: str, **variables: object) -> None:
    """As a site does that puts them in its group_vars."""
    _VARIABLES.mkdir(parents=True, exist_ok=True)
    (_VARIABLES / f"{file}.json").write_text(json.dumps(variables))


def run(playbook: str, *arguments: str, **variables: Any) -> Run:  # noqa: ANN401 - as for play
    return play(playbook, *arguments, inventory=INVENTORY, **variables)


def health(*arguments: str, **variables: Any) -> tuple[Run, dict[str, Any]]:  # noqa: ANN401
    return fleet(*arguments, inventory=INVENTORY, **variables)


def require_healthy() -> None:
    """At health's default settings."""
    deadline = time.monotonic() + _TO_SETTLE
    while (seen := health())[1]["status"] != "healthy":
        assert time.monotonic() < deadline, seen[0].output
        time.sleep(5)
    assert seen[0].status == 0, seen[0].output


def _admits_strangers(node: Node) -> bool:
    return any(can_connect(GATE.name, address) for address in (node.ipv4, node.ipv6))
