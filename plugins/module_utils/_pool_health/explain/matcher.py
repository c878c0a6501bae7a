"""Whether one finding explains another: by the catalogue, their places and their times."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ..catalogue import CALLS, MEASURED, MEMBERSHIP, NEED, PATHS, kind_of
from ..findings import ANY, CRITICAL, EVERY_DAEMON, INFO, PACKETS, Finding
from .hosts import Hosts

NOTICED_LATE = 15  # seconds by which an effect may be on record before its cause is
ONE_UPDATE = 330  # Within this time every daemon has called its collector.
LONGEST_CALL = 60  # for which a daemon waits before it logs a failure
_SELDOM_TRIED = {"collector_unreachable", *MEMBERSHIP, NEED}


class Matcher:
    def __init__(self, hosts: Hosts) -> None:
        self._hosts = hosts
        self._on: dict[str, list[Finding]] = defaultdict(list)
        self._naming: dict[str, list[Finding]] = defaultdict(list)

    def add_causes(self, findings: Iterable[Finding]) -> None:
        for each in findings:
            if not each.passed and (each.severity != INFO or _is_told_anyway(each)):
                self._on[each.host].append(each)
                for peer in self._hosts.peers_of(each):
                    self._naming[peer].append(each)

    def causes_of(self, echo: Finding) -> list[Finding]:
        """The likeliest first. A finding about several peers needs a cause for each."""
        if echo.passed:
            return []
        proved = [each for each in self._on[echo.host] if self._is_proved(each, echo)]
        if kind_of(echo.id).needs:
            found = [
                c for peer in (None, *self._hosts.managers) for c in self._causes_at(echo, peer)
            ]
        else:
            peers: list[str | None] = [*self._hosts.peers_of(echo)]
            by_peer = [self._causes_at(echo, peer) for peer in peers or [None]]
            found = by_peer[0] if all(by_peer) else []
        start = self._hosts.span_of(echo)[0]

        def remoteness(cause: Finding) -> tuple[bool, bool, float]:
            first, last = self._hosts.span_of(cause)
            return start > last, kind_of(cause.id).is_planned, abs(start - first)

        return proved + sorted(found, key=remoteness)

    def _is_proved(self, cause: Finding, echo: Finding) -> bool:
        """A diagnosis of the host has seen that the one comes from the other."""
        if not cause.explains.isdisjoint({(echo.id, echo.subject), (echo.id, ANY)}):
            return cause is not echo
        is_listed = cause.id != echo.id and any(each.id == echo.id for each in cause.echoes)
        return is_listed and self._hosts.now is not None and self._is_in_time(cause, echo)

    def _causes_at(self, echo: Finding, peer: str | None) -> list[Finding]:
        elsewhere = self._naming[echo.host] if peer is None else self._on[peer]
        near = [each for each in (*self._on[echo.host], *elsewhere) if each is not echo]
        excused = self._excused_until(echo, near, peer)
        return [
            cause
            for cause in near
            if self._is_in_time(cause, echo, excused)
            and not (cause.host == echo.host and self._is_proved(echo, cause))
            and self._is_the_end_at_fault(cause, echo)
            and self._is_in_place(cause, echo, peer)
            and self._can_explain(cause, echo, peer)
        ]

    def _excused_until(self, echo: Finding, near: list[Finding], peer: str | None) -> float:
        """What is seldom tried again can begin in one outage and go on into the next."""
        start, end = self._hosts.span_of(echo)
        until, trails = start, kind_of(echo.id).trails
        for each in near if echo.id in _SELDOM_TRIED else ():
            first, last = self._hosts.span_of(each)
            is_an_outage = each.stops or each.id in MEASURED
            was_under_way = first - NOTICED_LATE <= start <= last + LONGEST_CALL
            if is_an_outage and was_under_way and self._is_in_place(each, echo, peer):
                until = max(until, min(end, last + trails))
        return until

    def _is_in_time(self, cause: Finding, echo: Finding, excused_until: float = 0) -> bool:
        (first, last), (start, end) = map(self._hosts.span_of, (cause, echo))
        latest = last + kind_of(echo.id).trails
        # A shadow may go on calling a starter that has gone until the job's lease ends.
        is_over = end <= latest or echo.id == "jobs_stranded"
        return first - NOTICED_LATE <= max(start, excused_until) and start <= latest and is_over

    @staticmethod
    def _is_the_end_at_fault(cause: Finding, echo: Finding) -> bool:
        kind = kind_of(cause.id)
        if cause.id != echo.id or kind.needs:
            return True

        def rank(each: Finding) -> int:
            end = each.how or each.subject
            return kind.ends.index(end) if end in kind.ends else 0

        return rank(cause) < rank(echo)

    def _is_in_place(self, cause: Finding, echo: Finding, peer: str | None) -> bool:
        """A cause that names peers is about those, and about any path that failed along with it."""
        peers, is_here = self._hosts.peers_of(cause), cause.host == echo.host
        first, start = (self._hosts.span_of(each)[0] for each in (cause, echo))
        began_together = start - first <= ONE_UPDATE
        if peer is None:
            return is_here or began_together
        if not peers or (peer if is_here else echo.host) in peers:
            return True
        return cause.id in PATHS and self._hosts.now is not None and began_together

    def _can_explain(self, cause: Finding, echo: Finding, peer: str | None) -> bool:
        kind = kind_of(cause.id)
        if echo.id in kind.explains_both_ends:
            return True
        # Without times, nothing ties a mere warning to what else is found on its host.
        is_grave = cause.severity == CRITICAL or self._hosts.now is not None
        if cause.host == echo.host and echo.id in kind.explains and is_grave:
            return True
        return cause.host == peer and echo.id in {*CALLS, *PATHS} and _stops(cause, echo)


def _is_told_anyway(finding: Finding) -> bool:
    """These are causes though they raise no alarm."""
    return kind_of(finding.id).is_planned or finding.id in PATHS


def _stops(cause: Finding, call: Finding) -> bool:
    """A host answers packets though its daemons are down."""
    if call.how == "dropped" or PACKETS in cause.stops:
        return PACKETS in cause.stops
    daemons = kind_of(call.id).needs or (call.calls.daemon if call.calls else "",)
    return any(each == EVERY_DAEMON or each.startswith(daemons) for each in cause.stops)
