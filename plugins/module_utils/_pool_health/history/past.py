"""What happened in a period, on one host or on many."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

from ..catalogue import PATHS
from ..explain.hosts import sole_owners
from .costs import Reach, Window, add_costs, in_order_of_harm, reaches_of, windows_of
from .incidents import Incident, incidents_in
from .records import Attempt, History, Span
from .story import JobRecord, Story, story_of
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
        known = {host: each for host, each in histories.items() if each}
        self._nodes = {host: each["node"] for host, each in known.items()}
        self._host_at = _hosts_by_name(known, others or {})
        last_looks = (end for each in known.values() for _start, end in each["watched"])
        self._now = max([period.end, *last_looks]) + HEARTBEAT
        everything = incidents_in(known, self._host_at, self._now)
        self.lasting = [each for each in everything if each.end is None]
        self.incidents = [
            each
            for each in everything
            if each.start <= period.end and (each.end or period.end) >= period.start
        ]

    def windows_for(self, submit: str) -> list[Window]:
        return windows_of(self._reaches(submit), self._host_at)

    def told(self, answers: Mapping[str, JobsAnswer], job: str | None = None) -> Past:
        stories = []
        for submit, answer in answers.items():
            record = answer["job"] and answer["job"].copy()
            own = list(map(Attempt.from_json, record["attempts"])) if record else []
            attempts = [*map(Attempt.from_json, answer["attempts"]), *own]
            add_costs(submit, self._reaches(submit), attempts, self._host_at, self._period.end)
            if job and record and (own or record["starts"] is not None):
                record["attempts"] = own
                stories.append(story_of(job, submit, record, self.incidents, self._host_at))
        if job and not stories:
            unknown = f"No job {job} is on record. Ask on the submit node that ran it."
            stories.append(Story(job, "", unknown, None, []))
        for each in self.incidents:
            each.costs = in_order_of_harm(each.costs)
        period, watched = self._period, {h: e["watched"] for h, e in self._histories.items() if e}
        if not period.start:
            starts = (start for spans in watched.values() for start, _end in spans)
            period = Period(min(starts, default=period.end - USUAL), period.end)
        return Past(
            period,
            self.incidents,
            unwatched={h: gaps for h, spans in watched.items() if (gaps := _gaps(spans, period))},
            without_record=[host for host in self._histories if host not in watched],
            stories=stories,
        )

    def _reaches(self, submit: str) -> list[Reach]:
        return list(reaches_of(submit, self.incidents, self._nodes, self._now))


def is_current(history: History, now: float) -> bool:
    return any(start <= now <= end + 2 * HEARTBEAT for start, end in history["watched"])


def _hosts_by_name(histories: Mapping[str, History], others: Mapping[str, str]) -> dict[str, str]:
    """The host of each address and machine name that only one claims."""
    claims = (
        (name, host)
        for host, history in histories.items()
        for name in filter(None, (history["node"]["machine"], *history["node"]["addresses"]))
    )
    host_at = {**others, **sole_owners(claims)}
    # A worker that has gone has no record, but the submit node that called it knew its name.
    for each in (episode for history in histories.values() for episode in history["episodes"]):
        if each["id"] in PATHS and (machine := each.get("subject")):
            for address in each["peers"]:
                host_at.setdefault(address, host_at.setdefault(machine, machine))
    return host_at


def _gaps(watched: Sequence[Span], period: Period) -> list[Span]:
    gaps, reached = [], period.start
    for start, end in sorted(map(tuple, watched)):
        if min(start, period.end) - reached > _UNNOTICED:
            gaps.append((reached, min(start, period.end)))
        reached = max(reached, end)
    return [*gaps, (reached, period.end)] if period.end - reached > 2 * HEARTBEAT else gaps
