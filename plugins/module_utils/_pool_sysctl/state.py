"""What the node had before we tuned it."""

from __future__ import annotations

import re
from typing import NamedTuple, TypedDict

from .._node.changes import read_text
from .._node.state import STATE_FOLDER, load_state, save_state
from .._ports import condense, expand
from .kernel import Kernel
from .model import RESERVED_PORTS

FILE = STATE_FOLDER / "sysctl.json"


class State(NamedTuple):
    before: dict[str, str]  # each key's value when we first changed it
    reserved: set[int]  # the ports that we added to the reserved ones
    displaced: set[int]  # the site's reserved ports that an override took out
    script: str  # the site's own tuning script


class _Format1(TypedDict):
    before: dict[str, str]
    reserved: str
    script: str


class _Format2(_Format1):
    displaced: str


def load() -> State:
    return load_state(FILE, {1: _migrate, 2: _read}) or State({}, set(), set(), "")


def save(state: State) -> None:
    stored = _Format2(
        before=state.before,
        reserved=condense(state.reserved),
        displaced=condense(state.displaced),
        script=state.script,
    )
    save_state(FILE, 2, stored if state.before else None)


def _read(stored: _Format2) -> State:
    reserved, displaced = expand(stored["reserved"]), expand(stored["displaced"])
    return State(stored["before"], reserved, displaced, stored["script"])


def _migrate(stored: _Format1) -> State:
    """Format 1 has no record of an override, but the sysctl.d file written beside it has."""
    pattern = rf"^# set in pool_sysctl_overrides\n{RESERVED_PORTS} =(.*)"
    found = re.search(pattern, read_text(Kernel().file), re.MULTILINE)
    if not found:
        return State(stored["before"], expand(stored["reserved"]), set(), stored["script"])
    override, earlier = expand(found[1]), expand(stored["before"][RESERVED_PORTS])
    return State(stored["before"], override - earlier, earlier - override, stored["script"])
