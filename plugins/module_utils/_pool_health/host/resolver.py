"""Repeats the lookups that the daemons found slow, since a quiet log does not show a mend."""

from __future__ import annotations

from ..._node.commands import attempt
from ..logs.bursts import OTHERS, Burst

_SLOW = 2  # seconds, as HTCondor counts
_MAX_NAMES = 3
_ANSWERED = {0, 2}  # A name that does not exist is an answer too.


def are_quick_now(slow_lookups: list[Burst]) -> bool:
    slowest_first = sorted(slow_lookups, key=lambda each: -each.amount)
    names = dict.fromkeys(each.host for each in slowest_first if each.host not in {"", OTHERS})
    return bool(names) and all(
        attempt("getent", "hosts", "--", name, timeout=_SLOW).returncode in _ANSWERED
        for name in list(names)[:_MAX_NAMES]
    )
