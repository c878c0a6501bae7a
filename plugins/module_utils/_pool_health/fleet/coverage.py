"""How much of the pool that the collector knows is missing from the inventory."""

from __future__ import annotations

from typing import TypedDict

from ..._members import Members, all_hosts
from ..._text import printable
from .results import Results, diagnoses_in

_MAX_NAMED = 1000


class NotInInventory(TypedDict):
    count: int
    machines: list[str]  # more than `count`, if some may be hosts that were not asked their names


def not_in_inventory(members: Members, results: Results) -> NotInInventory | None:
    """None if no host could ask the collector."""
    known = diagnoses_in(results)
    rosters = [roster for each in known.values() if (roster := each["roster"])]
    if not rosters:
        return None
    # A schedd without a master is a neighbour's, which flocks here.
    listed = {name for roster in rosters for name in (*roster["startd"], *roster["master"])}
    listed -= {each["machine"] for each in known.values()}
    unasked = {h.lower() for h in all_hosts(members) if h not in known or not known[h]["machine"]}
    unmatched = []
    for machine in sorted(listed):
        if own := next((n for n in (machine, machine.partition(".")[0]) if n in unasked), None):
            unasked.remove(own)
        else:
            unmatched.append(machine)
    # Each host that is left may be one of them under another name, and is counted already.
    count = max(0, len(unmatched) - len(unasked))
    named = unmatched[:_MAX_NAMED] if count else []
    return NotInInventory(count=count, machines=list(map(printable, named)))
