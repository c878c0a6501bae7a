"""What happened in a period, on one host or on many."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

from .causes import CUTS
from .costs import Window, add_costs, windows_for
from .incidents import Incident, hosts_by_name, incidents_in
from .records import Attempt, History, Span
from .story import JobRecord, Story, stories_of
from .times import Period

USUAL = 86400  # how far back incidents are told, unless asked
HEARTBEAT = 30  # between two notes that a watcher still watches
_UNNOTICED = 10  # A watcher restarts in less.


class JobsRequest(TypedDict):
    condor_config: str | None
    windows: list[Window]
    job: str | None


class JobsAnswer(TypedDict):
    attempts: list[Attempt]
    job: JobRecord | None


class Past(NamedTuple):
    period: Period
    incidents: list[Incident]
    unwatched: dict[str, list[Span]]  # by the host, for those with any
    without_record: list[str]
    stories: list[Story]


class Chronicle:
    """It is built in two steps, as only the incidents tell which attempts to ask for."""

    def __init__(
        self,
        period: Period,
        histories: Mapping[str, History | None],
        others: Mapping[str, str] | None = None,
    ) -> None:
        """`others` has the host at each address, for those that have no history."""
        self._period, self._histories = period, histories
        known = {host: its for host, its in histories.items() if its}
        nodes = {host: its["node"] for host, its in known.items()}
        self._host_at = {**(others or {}), **hosts_by_name(nodes)}
        # A worker that has gone has no record, but the submit node that called it knew its name.
        for each in (e for its in known.values() for e in its["episodes"] if e["id"] in CUTS):
            for address in each["peers"] if each.get("subject") else ():
                if address != each["subject"]:
                    name = self._host_at.setdefault(each["subject"], each["subject"])
                    self._host_at.setdefault(address, name)
        everything = incidents_in(known, self._host_at)
        self.lasting = [each for each in everything if each.end is None]
        self.incidents = [
            each
            for each in everything
            if each.start <= period.end and (each.end or period.end) >= period.start
        ]

    def windows_for(self, submit: str) -> list[Window]:
        return windows_for(submit, self.incidents, self._host_at, self._period.end)

    def told(self, answers: Mapping[str, JobsAnswer], job: str | None = None) -> Past:
        records = {
            host: JobRecord(attempts=_attempts(its["attempts"]), starts=its["starts"])
            for host, each in answers.items()
            if (its := each["job"])
        }
        attempts = {host: _attempts(each["attempts"]) for host, each in answers.items()}
        for host, record in records.items():
            attempts[host] += record["attempts"]
        add_costs(self.incidents, attempts, self._host_at)
        period = self._period
        if not period.start:
            starts = (span[0] for its in self._histories.values() if its for span in its["watched"])
            period = Period(min(starts, default=period.end - USUAL), period.end)
        gaps = {host: _gaps(its["watched"], period) for host, its in self._histories.items() if its}
        return Past(
            period,
            self.incidents,
            unwatched={host: its for host, its in gaps.items() if its},
            without_record=[host for host, its in self._histories.items() if not its],
            stories=stories_of(job, records, self.incidents, self._host_at) if job else [],
        )


def is_current(history: History, now: float) -> bool:
    return any(start <= now <= end + 2 * HEARTBEAT for start, end in history["watched"])


def _attempts(rows: Sequence[Attempt]) -> list[Attempt]:
    return list(map(Attempt.from_json, rows))


def _gaps(watched: Sequence[Span], period: Period) -> list[Span]:
    gaps, reached = [], period.start
    for start, end in sorted(map(tuple, watched)):
        if min(start, period.end) - reached > _UNNOTICED:
            gaps.append((reached, min(start, period.end)))
        reached = max(reached, end)
    return gaps + [(reached, period.end)] * (period.end - reached > 2 * HEARTBEAT)
