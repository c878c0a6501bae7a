"""The file with what jobs need on this host, and with the findings that are accepted."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple

from .._node.changes import read_text
from .._node.errors import NodeError
from .._probe.services import Need
from .interface import Acceptance
from .places import LISTS

FORMAT = 1


class Lists(NamedTuple):
    name: str = ""  # of this host in the inventory
    needs: Sequence[Need] = ()
    accept: Sequence[Acceptance] = ()


def render_lists(lists: Lists) -> str | None:
    if not (lists.needs or lists.accept):
        return None
    return json.dumps({"format": FORMAT, **lists._asdict()}, indent=1) + "\n"


def read_lists() -> Lists:
    if not (text := read_text(LISTS)):
        return Lists()
    try:
        stored = json.loads(text)
        if stored.pop("format") == FORMAT:
            return Lists(**stored)
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    raise NodeError(f"{LISTS} is damaged, or from a newer release. site.yml writes it again.")
