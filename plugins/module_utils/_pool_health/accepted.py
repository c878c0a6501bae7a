"""Findings that the site has accepted, and its maintenance windows. They show, and do not count."""

from __future__ import annotations

import fnmatch
import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from .._pool_watch.interface import Acceptance
from .._text import name_a_few, short_name
from .findings import INFO, Finding, iso_time


class Accepted:
    def __init__(self, entries: Sequence[Acceptance] = ()) -> None:
        self._entries = entries
        self._used: set[int] = set()

    def reason_for(self, finding_id: str, hosts: Collection[str], start: float, end: float) -> str:
        """Nothing unless each of the hosts has an entry that covers all of that time."""
        if not self._entries:
            return ""
        reasons = [self._reason_on(host, finding_id, start, end) for host in hosts]
        return reasons[0] if reasons and all(reasons) else ""

    def on_this_host(self, finding: Finding, name: str, start: float, end: float) -> str:
        """A host cannot tell whose fault a failed call is, so an entry for either end will do."""
        ends = [name], finding.peers
        return next(filter(None, (self.reason_for(finding.id, e, start, end) for e in ends)), "")

    def remarks(self, hosts: Iterable[str], now: float) -> Iterator[str]:
        """On the entries that have expired, or that nothing has matched so far."""
        hosts = list(hosts)
        for number, each in enumerate(self._entries):
            named = f" on {name_a_few(each['hosts'], 3)}" if each["hosts"] else ""
            entry = f"pool_health_accept: {each['id'] or 'maintenance'}{named} ({each['reason']})"
            if each["end"] and each["end"] < now:
                yield f"{entry} expired at {iso_time(each['end'])}."
            elif number in self._used:
                continue
            elif not any(_names(each, host) for host in hosts):
                yield f"{entry} matches no host of this report."
            elif each["id"] and (each["start"] or 0) <= now:
                yield f"{entry} matches no finding of this report."

    def _reason_on(self, host: str, finding_id: str, start: float, end: float) -> str:
        for number, each in enumerate(self._entries):
            is_in_time = (each["start"] or 0) <= start and end <= (each["end"] or end)
            if each["id"] in {"", finding_id} and is_in_time and _names(each, host):
                self._used.add(number)
                return each["reason"]
        return ""


def quieted(finding: Finding, reason: str) -> Finding:
    """With all that it explains."""
    if not reason or finding.severity == INFO:
        return finding
    return replace(
        finding,
        severity=INFO,
        accepted=reason,
        summary=f"Accepted ({reason}): {finding.summary}",
        echoes=[replace(each, severity=INFO) for each in finding.echoes],
    )


def _names(entry: Acceptance, host: str) -> bool:
    """A host may be told by its full name where the entry has its short one."""
    if not entry["hosts"]:
        return True
    names, patterns = _split(tuple(entry["hosts"]))
    forms = {host.lower(), short_name(host)}
    return not names.isdisjoint(forms) or any(fnmatch.filter(forms, each) for each in patterns)


@functools.cache
def _split(hosts: tuple[str, ...]) -> tuple[set[str], list[str]]:
    return set(hosts), [each for each in hosts if "*" in each or "?" in each]
