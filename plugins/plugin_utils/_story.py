"""Says what a role did on a batch of hosts, in a few lines however many they are."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_MAX_LINES = 40
_MAX_NAMED = 3
_PAST = {"create": "created", "remove": "removed", "set": "set", "update": "updated"}


def describe_changes(diffs: Iterable[Mapping[str, str]], *, is_done: bool) -> list[str]:
    described = (_describe(each["before_header"], each["before"], each["after"]) for each in diffs)
    return [f"{_PAST[verb] if is_done else f'would {verb}'} {what}" for verb, what in described]


def tell(results: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """Each change and then each note, once, with the hosts that have it."""
    lines: list[str] = []
    for key in ("changes", "notes"):
        hosts_of: dict[str, list[str]] = {}
        for host, result in results.items():
            for sentence in dict.fromkeys(result.get(key, ())):
                hosts_of.setdefault(sentence, []).append(host)
        told = [f"{_named(hosts)}: {sentence}" for sentence, hosts in hosts_of.items()]
        lines += told[:_MAX_LINES]
        if told[_MAX_LINES:]:
            lines.append(f"And {len(told) - _MAX_LINES:,} more {key}. -v shows each host's own.")
    return lines or [f"{_named(list(results))}: nothing to change"]


def _describe(subject: str, before: str, after: str) -> tuple[str, str]:
    if subject.startswith("/"):
        return ("update" if before and after else "create" if after else "remove"), subject
    if before.count("\n") == after.count("\n") == 1:
        return "set", f"{subject} to {_value(after)} (was {_value(before)})"
    if not after:
        return "remove", subject
    old, new = set(before.splitlines()), set(after.splitlines())
    counts = f"{len(new - old):,} in, {len(old - new):,} out" if before else f"{len(new):,}"
    return "update" if before else "create", f"{subject} (lines: {counts})"


def _value(text: str) -> str:
    return " ".join(text.split()) or "empty"


def _named(hosts: Sequence[str]) -> str:
    if len(hosts) <= _MAX_NAMED + 1:
        return ", ".join(hosts)
    return f"{', '.join(hosts[:_MAX_NAMED])} and {len(hosts) - _MAX_NAMED:,} more"
