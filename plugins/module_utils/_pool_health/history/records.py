"""What a watcher keeps and publishes. A field that 0.3.0 did not write may be missing.

An episode is a finding on one host from `first` to `last`, which is None while it lasts.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict, cast

from ..._members import KINDS
from ..._text import printable
from ..catalogue import kind_of
from ..findings import CRITICAL, INFO, MAX_JOBS, WARNING, Calls, Finding
from ..interface import Severity

JOB_ID = re.compile(r"[0-9]{1,9}\.[0-9]{1,9}")
FINISHED, RETRIED, HELD, REMOVED = "finished", "retried", "held", "removed"
LOST, EVICTED, FAILED, UNKNOWN_END = "lost", "evicted", "failed", "unknown"
OF_ITS_PEER = "unlisted"  # the subject of an episode whose fault is at its one peer
_SEVERITIES: dict[str, Severity] = {INFO: INFO, WARNING: WARNING, CRITICAL: CRITICAL}
_MAX_LISTED = 100
_LATEST_TIME = 2**33
_NO_FIX = "Run poolnet-health history on that host, which has the fix."

Span = tuple[float, float]


class Node(TypedDict):
    machine: str
    kinds: list[str]
    addresses: list[str]  # those that it has had lately
    calls_from: str  # the one of them from which it calls its collector
    # When HTCondor used only IP version 4, or only 6. The last has no end while that holds.
    one_ip_version: list[tuple[int, float, float | None]]
    timers: list[tuple[str, int]]  # what recurs here, and its period
    interval: int  # between its ads
    since: float  # when its watcher was installed, or 0 if that is not known
    probes: list[str]  # the addresses of the servers that have answered its probes
    needs: list[str]  # the servers of the needs that it checks
    is_behind_ccb: bool


class History(TypedDict):
    node: Node
    episodes: list[dict[str, Any]]
    watched: list[Span]


class Attempt(NamedTuple):
    """One run of a job, as its schedd has it."""

    job: str
    start: float  # 0 if it is not known
    machine: str = ""
    address: str = ""
    end: float | None = None
    outcome: str = ""
    reason: str = ""
    cut_off: float | None = None  # when the shadow last lost its starter
    reconnected: float | None = None
    earlier_cuts: tuple[Span, ...] = ()  # those two times, for each time before
    owner: str = ""  # The record of 0.3.0 has neither this nor what follows.
    cores: int = 1
    executing: float | None = None  # when its program began, after the transfer of its input
    exited: float | None = None  # when its program ended, before the transfer of its output
    code: int = 0  # HTCondor's reason for a hold or an eviction
    subcode: int = 0
    other_machines: str = ""  # of a parallel job, with spaces between them
    exit_code: int = 0  # of its program, or minus the signal that ended it
    server: str = ""  # of the first URL among its input

    @classmethod
    def from_json(cls, row: Sequence[Any]) -> Attempt:
        """JSON makes lists of tuples."""
        attempt = cls(*row)
        return attempt._replace(earlier_cuts=tuple((a, b) for a, b in attempt.earlier_cuts))

    @property
    def has_transfer_times(self) -> bool:
        """The runs that 0.3.0 recorded lack them, and an owner too."""
        return bool(self.owner)

    @property
    def places(self) -> list[str]:
        """The names and the address by which its workers are known."""
        return [*filter(None, (self.machine, self.address)), *self.other_machines.split()]

    @property
    def survived_cuts(self) -> tuple[Span, ...]:
        last = [(self.cut_off, self.reconnected)] if self.cut_off and self.reconnected else []
        return *self.earlier_cuts, *last

    @property
    def exit_told(self) -> str:
        return f"signal {-self.exit_code}" if self.exit_code < 0 else f"exit code {self.exit_code}"

    @property
    def is_cut_off(self) -> bool:
        return self.end is None and self.cut_off is not None and self.reconnected is None


class Usage(NamedTuple):
    """What one submit node's jobs ran in a period."""

    core_seconds: float = 0
    counted_seconds: float = 0  # of the period


def no_node() -> Node:
    return read_node({"machine": "", "kinds": [], "addresses": [], "timers": [], "interval": 300})


def up_to_its_last_look(history: History) -> History:
    """Nobody knows whether a fault has outlasted the watcher."""
    last = max((end for _start, end in history["watched"]), default=0)
    episodes = [each | {"end": each["end"] or last} for each in history["episodes"]]
    return History(node=history["node"], episodes=episodes, watched=history["watched"])


def write_episode(episode: Finding) -> dict[str, Any]:
    return {
        "id": episode.id,
        "severity": episode.severity,
        "subject": episode.subject,
        "start": episode.first,
        "end": episode.last,
        "summary": episode.summary,
        "fix": episode.fix,
        "evidence": episode.evidence,
        "peers": list(episode.peers[:_MAX_LISTED]),
        "jobs": list(episode.jobs),
        "lines": list(episode.lines),
        "calls": episode.calls[:2] if episode.calls else None,
        "stops": list(episode.stops),
        "figures": list(episode.figures),
        "accepted": episode.accepted,
        "echoes": {each.id: each.summary for each in episode.echoes},
    }


def read_episode(written: Mapping[str, Any], host: str = "") -> Finding:
    """It may come from a stranger's ad. Raises one of MALFORMED."""
    severity, peers = _SEVERITIES[written["severity"]], _texts(written.get("peers", ()))
    how, daemon = written.get("calls") or (None, "")
    start = moment(written["start"])
    return Finding(
        _id(written["id"]),
        severity,
        printable(written["summary"]),
        dict(written.get("evidence", {})),
        printable(written.get("fix", "")) or _usual_fix(written["id"]),
        subject=printable(written.get("subject", "")),
        calls=Calls(cast("Any", how), printable(daemon), peers)
        if how in ("dropped", "failed", "incoming")
        else None,
        first=start,
        last=None if written["end"] is None else max(start, moment(written["end"])),
        peers=peers,
        jobs=list(filter(JOB_ID.fullmatch, written.get("jobs", [])[:MAX_JOBS])),
        lines=_texts(written.get("lines", ())),
        stops=_texts(written.get("stops", ())),
        figures=[(moment(at), float(v)) for at, v in written.get("figures", [])[:_MAX_LISTED]],
        accepted=printable(written.get("accepted", "")),
        host=host,
        echoes=[
            Finding(_id(id_), INFO, printable(summary), {}, _usual_fix(id_), host=host)
            for id_, summary in list(written.get("echoes", {}).items())[:_MAX_LISTED]
        ],
    )


def read_node(written: Mapping[str, Any]) -> Node:
    return Node(
        machine=printable(written["machine"]),
        kinds=[kind for kind in KINDS if kind in written["kinds"]],
        addresses=_texts(written["addresses"]),
        calls_from=printable(written.get("calls_from", "")),
        one_ip_version=[
            (6 if version == 6 else 4, moment(start), None if end is None else moment(end))
            for version, start, end in written.get("one_ip_version", [])[:_MAX_LISTED]
        ],
        timers=[(printable(n), int(moment(s))) for n, s in written["timers"][:_MAX_LISTED]],
        interval=int(moment(written["interval"])),
        since=moment(written.get("since", 0)),
        probes=_texts(written.get("probes", ())),
        needs=_texts(written.get("needs", ())),
        is_behind_ccb=written.get("is_behind_ccb") is True,
    )


MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


def moment(value: float) -> float:
    if not 0 <= value < _LATEST_TIME:
        raise ValueError("not a time")
    return value


def _id(text: str) -> str:
    if not re.fullmatch(r"[a-z_]{1,40}", text):
        raise ValueError("not the id of a finding")
    return text


def _usual_fix(finding_id: str) -> str:
    return kind_of(finding_id).fix or _NO_FIX


def _texts(values: Iterable[str]) -> list[str]:
    return [printable(each) for each in list(values)[:_MAX_LISTED]]
