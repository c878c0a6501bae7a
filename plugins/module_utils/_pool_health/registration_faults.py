"""Sums up, for each collector, what is wrong with this host's registration there."""

from __future__ import annotations

from typing import NamedTuple

from .._probe.prober import DROPPED, MTU
from .._text import printable
from .evidence import Evidence
from .findings import CRITICAL, THIS_HOST, WARNING, Calls
from .interface import Severity
from .logs.bursts import Burst
from .pool.registration import Registration, Verdict

_MAX_COLLECTORS = 5


class RegistrationFault(NamedTuple):
    """One verdict of one collector, on one or more daemons."""

    registrations: list[Registration]
    severity: Severity
    subject: str

    @property
    def host(self) -> str:
        first = self.registrations[0]
        return first.address.host if first.address else printable(first.collector.host)

    @property
    def outcome(self) -> str:
        return self.registrations[0].probe.outcome if self.registrations[0].probe else ""

    @property
    def collector(self) -> str:
        named, address = self.registrations[0].collector, self.registrations[0].address
        name = printable(named.host) + (f"?sock={named.endpoint}" if named.endpoint else "")
        words = (
            name if name != self.host or not address else "",
            f"at {address}" if address else "",
        )
        return " ".join(filter(None, ("the collector", *words)))

    @property
    def daemons(self) -> str:
        return " and ".join(each.reporter.name for each in self.registrations)

    @property
    def calls(self) -> Calls:
        is_lost = self.outcome in {DROPPED, MTU}
        return Calls("dropped" if is_lost else "failed", "collector", (self.host,))

    @property
    def consequence(self) -> str:
        if self.severity == CRITICAL:
            return f"So this host's {self.daemons} cannot be in the pool."
        if any(each.is_listed for each in self.registrations):
            return "It still lists this host from before: a restart would end that, if not time."
        return "Jobs can run all the same."

    @property
    def facts(self) -> dict[str, object]:
        first = self.registrations[0]
        return {
            "collector": str(first.address or ""),
            "name": printable(first.collector.host),
            "set_at": first.source,
            "daemons": [each.reporter.name for each in self.registrations],
            "said": first.said,
        }


def registration_faults(evidence: Evidence, verdict: Verdict) -> list[RegistrationFault]:
    """Critical where a daemon that jobs need is left without any collector."""
    registrations = [_as_far_as_known(evidence, each) for each in evidence.registrations or ()]
    served = {s.reporter.name for s in registrations if s.is_listed or s.verdict is Verdict.UNKNOWN}
    needed = {each.reporter.name for each in registrations} - {"master"} or {"master"}
    groups: dict[object, list[Registration]] = {}
    for each in registrations:
        if each.verdict is verdict:
            groups.setdefault(each.collector, []).append(each)
    found = []
    for group in list(groups.values())[:_MAX_COLLECTORS]:
        is_cut_off = any(each.reporter.name in needed - served for each in group)
        fault = RegistrationFault(group, CRITICAL if is_cut_off else WARNING, "")
        is_here = fault.host in evidence.own_hosts()
        found.append(fault._replace(subject=THIS_HOST if is_here else fault.host))
    return found


def _as_far_as_known(evidence: Evidence, asked: Registration) -> Registration:
    """Where a query needs a login too, the daemon's open connection shows that it is listed."""
    if asked.has_answered_query or asked.verdict is not Verdict.UNPROVEN or not asked.address:
        return asked
    is_connected = (asked.reporter.name, asked.address.port) in evidence.answered_since(
        asked.address.host, 0
    )
    return asked._replace(is_listed=is_connected)


def is_welcome_everywhere(evidence: Evidence) -> bool:
    """Whether every collector has just been seen to take every daemon here."""
    verdicts = {each.verdict for each in evidence.registrations or ()}
    return verdicts == {Verdict.ACCEPTED}


def is_settled(evidence: Evidence, lines: list[Burst]) -> bool:
    """Whether these calls to a collector have worked since, or it is no longer configured.

    Only the master's and the startd's tell: a schedd also calls the pools to which it flocks.
    """
    is_own = any(each.daemon in {"master", "startd"} for each in lines)
    return is_own and is_welcome_everywhere(evidence)


def severity_of_failed_updates(evidence: Evidence) -> Severity:
    return WARNING if is_welcome_everywhere(evidence) else CRITICAL
