"""Works out, for the health report, what a host lacks of what the inventory says."""

from __future__ import annotations

import contextlib
import itertools

from ...module_utils._pool_firewall.interface import REFUSALS
from ...module_utils._pool_firewall.rules import among
from ...module_utils._pool_health.fleet.results import Lacks
from ...module_utils._pool_health.interface import Diagnosis
from ...module_utils._text import printable
from .._ansible.node_action import NodeAction
from .._errors import InputError
from .._inventory.flows import admission
from .._run.summary import describe
from .parts import PARTS

_MAX_CHANGES = 20


def lacks_of(action: NodeAction, diagnosis: Diagnosis, parts: list[str]) -> Lacks:
    """`parts` are those that site.yml has changed later on another host."""
    lacks = Lacks(changes=[], callers=[], enforcement=False)
    with contextlib.suppress(InputError):  # site.yml would refuse this inventory, and say why.
        lacks["enforcement"] = action.given.pool_firewall_action in REFUSALS
        lacks["callers"] = _admitted_callers(action, diagnosis)
        lacks["changes"] = _changes_left(action, parts) if parts else []
    return lacks


def _admitted_callers(action: NodeAction, diagnosis: Diagnosis) -> list[str]:
    listed = diagnosis["callers"]["listed"] if diagnosis["callers"] else []
    if not (addresses := [each["address"] for each in listed if each["can_be_trusted"]]):
        return []
    sets = admission(action.given, action.own_kinds(), action.whole_pool).sets
    networks = [*sets["pool"].values(), *sets.get("monitors", {}).values()]
    return list(filter(among(itertools.chain(*networks)), dict.fromkeys(addresses)))


def _changes_left(action: NodeAction, parts: list[str]) -> list[str]:
    """By the same survey as site.yml's, which changes nothing."""
    requests = {name: part.question(action) for name, part in PARTS.items() if name in parts}
    answers = action.send(requests, is_survey=True, module=NodeAction.module)
    changes = (change for answer in answers.values() for change in answer["changes"])
    return [printable(describe(each, is_done=False)) for each in changes][:_MAX_CHANGES]
