"""Says what a role did on a batch of hosts, in a few lines however many they are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..module_utils._node.changes import Change
from ..module_utils._text import name_a_few

_MAX_LINES = 40
_PAST = {
    "create": "created",
    "update": "updated",
    "remove": "removed",
    "set": "set",
    "enable": "enabled",
    "restart": "restarted",
}


def describe(change: Change, *, is_done: bool) -> str:
    verb, what, before, after = change["verb"], change["subject"], change["before"], change["after"]
    if verb == "set":
        what += f" to {after or 'empty'} (was {before or 'empty'})"
    elif verb == "update":
        old, new = set(before.splitlines()), set(after.splitlines())
        what += f" (lines: {len(new - old):,} in, {len(old - new):,} out)"
    return f"{_PAST[verb] if is_done else f'would {verb}'} {what}"


def as_diff(change: Change) -> dict[str, str]:
    subject = change["subject"]
    before, after = change["before"], change["after"]
    if change["verb"] == "set":
        before, after = f"{before}\n", f"{after}\n"
    return {"before_header": subject, "before": before, "after_header": subject, "after": after}


def sum_up(results: Mapping[str, Mapping[str, Sequence[str]]]) -> list[str]:
    """Each change and then each note, once, with the hosts that have it."""
    lines: list[str] = []
    for key in ("changes", "notes"):
        hosts_of: dict[str, list[str]] = {}
        for host, result in results.items():
            for sentence in dict.fromkeys(result.get(key, ())):
                hosts_of.setdefault(sentence, []).append(host)
        told = [f"{name_a_few(hosts, 3)}: {sentence}" for sentence, hosts in hosts_of.items()]
        lines += told[:_MAX_LINES]
        if told[_MAX_LINES:]:
            lines.append(f"And {len(told) - _MAX_LINES:,} more {key}. -v shows each host's own.")
    return lines or [f"{name_a_few(results, 3)}: nothing to change"]
