"""The workers that retire.yml took out. A manager keeps the list, as they may be switched off."""

from __future__ import annotations

from collections.abc import Collection

from .._text import name_a_few
from .changes import Changes
from .state import STATE_FOLDER, load_state, save_state

_FILE = STATE_FOLDER / "retired.json"
_MAX_KEPT = 10_000


def retired_workers() -> list[str]:
    """By their names in the inventory, the latest last."""
    return load_state(_FILE, {1: lambda stored: list(map(str, stored["workers"]))}) or []


def remember(workers: Collection[str], changes: Changes) -> None:
    known = retired_workers()
    if new := [each for each in workers if each not in known]:
        changes.record("set", f"the state of {name_a_few(new, 5)}", "in the pool", "retired")
        _save([*known, *new][-_MAX_KEPT:], changes)


def forget(workers: Collection[str], changes: Changes) -> None:
    known, named = retired_workers(), set(workers)
    if back := [each for each in known if each in named]:
        changes.record("set", f"the state of {name_a_few(back, 5)}", "retired", "in the pool")
        _save([each for each in known if each not in named], changes)


def forget_all(changes: Changes) -> None:
    changes.write(_FILE, None)


def _save(workers: list[str], changes: Changes) -> None:
    if not changes.check_mode:
        save_state(_FILE, 1, {"workers": workers} if workers else None)
