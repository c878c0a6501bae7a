"""What happened in a period, on one host or on many."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypedDict

from ..accepted import Accepted, quieted
from ..catalogue import PATHS
from ..explain.hosts import sole_owners
from ..findings import INFO, Finding, Unchecked
from .costs import Reach, Window, add_costs, in_order_of_harm, reaches_of, windows_of
from .incidents import Incident, incidents_in
from .records import Attempt, History, Node, Span, Usage, read_episode
from .story import JobRecord, Story, story_of
from .times import Period

USUAL = 86400  # how far back incidents are told, unless asked
HEARTBEAT = 30  # between two notes that a watcher still watches
_UNNOTICED = 10  # A watcher restarts in less.


class JobsRequest(TypedDict):
    condor_config: str | None
    windows: list[Window]
    job: str | None
    period: Span


class JobsAnswer(TypedDict):
    attempts: list[Attempt]
    usage: Usage
    job: JobRecord | None


class Past(NamedTuple):
    period: Period
    incidents: list[Incident]
    unwatched: dict[str, list[Span]]  # by the host, for those with any
    without_record: list[str]
    stories: list[Story]
    usage: Mapping[str, Usage] = {}  # by each submit node that was asked
    nodes: Mapping[str, Node] = {}
    watched_share: float = 0  # of the hosts' time in the period


class Chronicle:
    """It is built in two steps, as only the incidents tell which attempts to ask for."""

    def __init__(
        self,
        period: Period,
        histories: Mapping[str, History | None],
        others: Mapping[str, str] | None = None,
        accepted: Accepted | None = None,
    ) -> None:
        """`others` has the host at each address, for those that have no history."""
        self.period, self._histories = period, histories
        known = {host: each for host, each in histories.items() if each}
        self._nodes = {host: each["node"] for host, each in known.items()}
        self._host_at = _hosts_by_name(known, others or {})
        last_looks = (end for each in known.values() for _start, end in each["watched"])
        self._now = max([period.end, *last_looks]) + HEARTBEAT
        everything = incidents_in(known, self._host_at, self._now)
        for each in everything:
            each.cause = _as_accepted(each, accepted or Accepted(), time.time())
        self.closed = {host: found for host, e in known.items() if (found := refusals_in(e))}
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
            add_costs(submit, self._reaches(submit), attempts, self._host_at, self.period.end)
            if job and record and (own or record["starts"] is not None):
                record["attempts"] = own
                stories.append(
                    story_of(job, submit, record, self.incidents, self._host_at, self.closed)
                )
        if job and not stories:
            unknown = f"No job {job} is on record. Ask on the submit node that ran it."
            stories.append(Story(job, "", unknown, None, []))
        for each in self.incidents:
            each.costs = in_order_of_harm(each.costs)
        period, watched = self.period, {h: e["watched"] for h, e in self._histories.items() if e}
        if not period.start:
            starts = (start for spans in watched.values() for start, _end in spans)
            period = Period(min(starts, default=period.end - USUAL), period.end)
        # The time before a watcher was installed is no gap in its record.
        since = {host: max(period.start, node["since"]) for host, node in self._nodes.items()}
        if (first := min(since.values(), default=0)) and first < period.end:
            period = Period(first, period.end)
        gaps = {
            host: _gaps(spans, Period(since[host], period.end)) for host, spans in watched.items()
        }
        unwatched = sum(end - start for spans in gaps.values() for start, end in spans)
        unwatched += sum(
            min(since.get(h, period.end), period.end) - period.start for h in self._histories
        )
        submit_nodes = {host for host, node in self._nodes.items() if "submit" in node["kinds"]}
        return Past(
            period,
            self.incidents,
            unwatched={host: spans for host, spans in gaps.items() if spans},
            without_record=[host for host in self._histories if host not in watched],
            stories=stories,
            usage={
                submit: Usage(*each["usage"])
                for submit, each in answers.items()
                if submit in submit_nodes
            },
            nodes=self._nodes,
            watched_share=1
            - unwatched / max(1, len(self._histories) * (period.end - period.start)),
        )

    def _reaches(self, submit: str) -> list[Reach]:
        return list(reaches_of(submit, self.incidents, self._nodes, self._now))


def _as_accepted(incident: Incident, accepted: Accepted, now: float) -> Finding:
    """A record keeps the reason, so the past stays accepted when the entry has been deleted."""
    cause, span = incident.cause, (incident.start, incident.end) if incident.end else (now, now)
    reason = accepted.reason_for(cause.id, incident.hosts, *span) or cause.accepted
    if reason:
        incident.echoes = [replace(each, severity=INFO) for each in incident.echoes]
    return quieted(cause, reason)


def refusals_in(history: History) -> list[Finding]:
    """A gate opens when its watcher ends."""
    episodes = history["episodes"] if was_watching(history, time.time()) else []
    lasting = (each for each in episodes if each["end"] is None)
    return [read_episode(each) for each in lasting if each["id"] == "worker_closed"]


def was_watching(history: History, moment: float) -> bool:
    return any(start <= moment <= end + 2 * HEARTBEAT for start, end in history["watched"])


def not_known_to_last(finding_id: str) -> Unchecked:
    why = "the watcher has stopped. `systemctl start poolnet-watch` starts it."
    return Unchecked(f"Whether {finding_id} is over", why)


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
    # A job's URL names a server without its port.
    for server in {each for history in histories.values() for each in history["node"]["needs"]}:
        host_at.setdefault(server.rpartition(":")[0], server)
    return host_at


def _gaps(watched: Sequence[Span], period: Period) -> list[Span]:
    gaps, reached = [], period.start
    for start, end in sorted(map(tuple, watched)):
        if min(start, period.end) - reached > _UNNOTICED:
            gaps.append((reached, min(start, period.end)))
        reached = max(reached, end)
    return [*gaps, (reached, period.end)] if period.end - reached > 2 * HEARTBEAT else gaps
