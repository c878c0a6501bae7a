"""What a host gives the pool's report."""

from __future__ import annotations

import contextlib
import os
import time

from .._condor.collector import status_rows
from .._condor.config import ConfigError
from .._node.errors import NodeError
from .._node.retired_workers import retired_workers
from .evidence import Evidence
from .findings import INFO
from .health import RECENT, examine, judge, period_of_history
from .history.listing import Listed, read_pool
from .history.local import read_history
from .history.past import not_known_to_last, was_watching
from .history.records import History, up_to_its_last_look
from .host.written import last_written
from .instance import choose_instance
from .interface import Diagnosis, DiagnosisRequest, HealthRequest, Roster, SummariesRequest
from .pool.slots import are_filling
from .registration_faults import is_welcome_everywhere

_ROSTER_TIMEOUT = 60


def diagnose_host(request: DiagnosisRequest) -> Diagnosis:
    asked = HealthRequest(
        condor_config=request["condor_config"],
        log_dir=None,
        since=request["since"],
        until=request["until"],
        job=request["job"],
        fail_on="never",
        nat_idle_timeout=request["nat_idle_timeout"],
        expiry_warning_days=request["expiry_warning_days"],
    )
    evidence, seconds = examine(asked, request["timeout"])
    history = None
    with evidence.checking("The watcher's record"):
        history = read_history(period_of_history(asked, evidence.now))
    retired: list[str] = []
    with evidence.checking("Which workers were retired"):
        retired = retired_workers() if os.geteuid() == 0 else []
    diagnosis = diagnosis_of(evidence, seconds, history)
    diagnosis["written"], diagnosis["retired_workers"] = last_written(), retired
    if request["with_roster"]:
        with contextlib.suppress(NodeError, ConfigError):  # The report says when no host gave one.
            diagnosis["roster"] = ask_roster()
    diagnosis["clock"] = [evidence.now, time.time()]
    return diagnosis


def diagnosis_of(
    evidence: Evidence, seconds: float | None = RECENT, history: History | None = None
) -> Diagnosis:
    findings, unchecked = judge(evidence, seconds, history)
    if history and not was_watching(history, evidence.now):
        left_open = [e for e in history["episodes"] if e["end"] is None and e["severity"] != INFO]
        unchecked += [not_known_to_last(each["id"]) for each in left_open[:1]]
        history = up_to_its_last_look(history)
    return Diagnosis(
        findings=[each.packed() for each in findings],
        unchecked=[(what, why) for what, why in unchecked],
        daemons=evidence.advertised(),
        headroom=evidence.ports.headroom() if evidence.ports else None,
        deployed=evidence.deployed,
        credentials=evidence.credentials.ends() if evidence.credentials else [],
        machine=evidence.settings.machine if evidence.settings else "",
        ages={each.name: round(each.age) for each in evidence.daemons or ()},
        hosts=sorted(evidence.own_hosts() - {"127.0.0.1", "::1", "::", "0.0.0.0"})[:100],  # noqa: S104
        calls_from=evidence.calls_from,
        chosen_by=dict(evidence.addresses.chosen_by) if evidence.addresses else {},
        is_welcome=is_welcome_everywhere(evidence),
        roster=None,
        callers=evidence.callers,
        clock=[evidence.now] * 2,
        history=history,
        summary_age=None,
        written=None,
        retired_workers=[],
    )


def published_summaries(request: SummariesRequest) -> dict[str, Listed]:
    choose_instance(request["condor_config"])
    return read_pool().machines


def ask_roster() -> Roster:
    def machines(kind: str, constraint: str) -> list[str]:
        rows = status_rows(kind, constraint, ["Machine"], timeout=_ROSTER_TIMEOUT)
        return [row[0].lower() for row in rows]

    return Roster(
        startd=machines("startd", "DynamicSlot =!= true"),
        schedd=machines("schedd", "true"),
        master=machines("master", "true"),
        is_filling=are_filling([""]),
    )
