"""Daemons that are busy, stopped, silent or gone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._condor.layout import daemon_of
from ..._probe.prober import ANSWERED, CLOSED, SILENT, Result
from ..._text import counted
from ..evidence import SHARED_PORT, Evidence, Queue
from ..findings import ANY, CALLS_TO_THIS_HOST, CRITICAL, INFO, WARNING, Echoes, Finding
from ..interface import Severity
from ..logs.bursts import (
    Burst,
    coinciding,
    describe,
    has_stopped_coming,
    last_time,
    latest,
    line_count,
    when,
)

_NEARLY_FULL = 0.8
_MAX_DAEMONS = 10
_IN_A_ROW = 5
_MATCHING = ("negotiator", "had")
_NEEDED_BY_JOBS = ("master", SHARED_PORT, "collector", "schedd", "startd", *_MATCHING)
_STEADY = 60  # seconds after which a daemon that was restarted counts as running
_REMEDIES = {
    "collector": "Spread the updates with pool_collector_children, raise"
    " pool_collector_query_workers (COLLECTOR_QUERY_WORKERS), and move CCB to a collector of its"
    " own, as pool_collector_ccb does.",
    "schedd": "Find what blocks the schedd (SchedLog, its disk, heavy condor_q use), raise"
    " MAX_ACCEPTS_PER_CYCLE in poolnet_condor_settings, or add a submit node.",
}
_TRY_AGAIN = (
    "After a change to a setting, run condor_reconfig. The master waits longer after each failure,"
    " up to an hour: `condor_on -subsystem {}` has it try at once."
)
_WHEN_OVER = (
    "It is over once the new process has run for a minute, and for twice the longest pause between"
    " failures."
)
_BURSTS = (
    " For short bursts, raise SOCKET_LISTEN_BACKLOG in pool_sysctl_overrides; with"
    " shared_port_implementation: auto, clients wait and are not dropped."
)


def daemon_stopped(evidence: Evidence) -> Iterator[Finding]:
    stopped: dict[str, list[int]] = {}  # Our shared port daemon is several processes.
    for each in evidence.daemons or ():
        if each.is_stopped:
            stopped.setdefault(each.name, []).append(each.pid)
    for name, pids in stopped.items():
        yield Finding(
            "daemon_stopped",
            CRITICAL,
            f"The {name} (pid {pids[0]}) was stopped by a signal, and answers nobody.",
            {"daemon": name, "pid": pids[0]},
            f"Resume it with `kill -CONT {' '.join(map(str, pids))}`. Find out what stopped it.",
            subject=name,
            explains=_calls_that_need(name) | {("listen_overflow", name)},
        )


def endpoint_busy(evidence: Evidence) -> Iterator[Finding]:
    logged: dict[str, list[Burst]] = {}
    for each in evidence.seen("dropped", "held", "still_held", "released", "query_dropped"):
        name = daemon_of(each.subject.rpartition("/")[2]) or "collector"
        logged.setdefault(name, []).append(each)
    queues = {each.daemon: each for each in sorted(evidence.queues, key=lambda each: each.depth)}
    crowded = [name for name, each in queues.items() if each.depth > _NEARLY_FULL * each.backlog]
    by_lines = sorted(logged, key=lambda name: -sum(each.count for each in logged[name]))
    for name in list(dict.fromkeys(crowded + by_lines))[:_MAX_DAEMONS]:
        yield _busy(name, queues.get(name), logged.get(name, []), is_crowded=name in crowded)


def _busy(name: str, queue: Queue | None, lines: list[Burst], *, is_crowded: bool) -> Finding:
    lost = _clients_lost(lines)
    last_line = max(lines, key=lambda s: (s.last or 0, s.signature == "released"), default=None)
    last_event = last_line.signature if last_line else ""
    facts = {"daemon": name, "clients_lost": lost, **describe(lines)}
    summary = f"The {name} {'is' if is_crowded else 'was'} too slow to take its connections"
    if lines:
        summary += f" {when(lines)}"
    if lost:
        at_least = "at least " if last_event in {"held", "still_held"} else ""
        summary += f", and {at_least}{counted(lost, 'client')} got no service"
    elif lines:
        summary += ", so its clients had to wait"
    summary += "."
    if queue:
        facts |= {"queue_depth": queue.depth, "backlog": queue.backlog, "clients_held": queue.held}
        summary += f" Its queue now holds {queue.depth:,}, against a backlog of {queue.backlog:,}."
    summary += f" It is the {name} that is slow, not the shared port daemon."
    is_full = queue is not None and queue.is_full
    remedy = _REMEDIES.get(name, "Find in its log what keeps that daemon busy.")
    severity: Severity = CRITICAL if is_full else WARNING if lost or is_crowded else INFO
    # Our daemon held the clients, and has said that they were all served.
    passed = severity == INFO and last_event == "released"
    explains = _calls_that_need(name) if is_crowded else frozenset()
    fix = remedy + _BURSTS
    cure = {"pool_collector_children": 2} if name == "collector" else {}
    return Finding(
        "endpoint_busy",
        severity,
        summary,
        facts,
        fix,
        passed,
        subject=name,
        explains=explains,
        cure=cure,
    ).logged_in(lines)


def _calls_that_need(daemon: str) -> Echoes:
    is_vital = daemon in {"collector", SHARED_PORT, "master"}
    calls = CALLS_TO_THIS_HOST if is_vital or daemon.startswith("collector") else frozenset()
    return calls | ({("negotiator_missing", ANY)} if is_vital or daemon in _MATCHING else set())


def _clients_lost(lines: list[Burst]) -> int:
    dropped = sum(each.count for each in lines if each.signature in {"dropped", "query_dropped"})
    final_totals = sum(each.amount for each in lines if each.signature == "released")
    # While a stall lasts, our daemon logs running totals, which the line at its end repeats.
    totals = sorted((each.peak, each.subject) for each in lines if each.signature == "still_held")
    running_totals = sum({endpoint: total for total, endpoint in totals}.values())
    return dropped + max(final_totals, running_totals)


def daemon_silent(evidence: Evidence) -> Iterator[Finding]:
    fix = (
        "Take away what blocks it, such as a slow disk, slow DNS, a peer that has gone or a"
        " debugger, and it goes on by itself. The end of its log shows what it did last."
    )
    silent = {each.target.daemon: each for each in evidence.probes if each.outcome == SILENT}
    stuck = {each.name for each in evidence.daemons or () if each.is_stopped}
    if "collector" in stuck | {each.daemon for each in evidence.queues if each.is_full}:
        silent.pop("negotiator", None)  # It only waits for the collector, which is reported.
    for name, result in silent.items():
        yield Finding(
            "daemon_silent",
            CRITICAL,
            f"The {name} runs, but did not answer within {result.seconds:.0f} s.",
            {"daemon": name, "probe": str(result)},
            fix,
            subject=name,
            explains=_calls_that_need(name),
        )
    if lines := evidence.seen("hung"):
        facts = describe(lines)
        summary = f"A daemon was killed for not answering, last at {facts['last']}."
        yield Finding("daemon_silent", WARNING, summary, facts, fix).logged_in(lines)


def daemon_crashing(evidence: Evidence) -> Iterator[Finding]:
    ended: dict[str, list[Burst]] = {}
    for each in evidence.seen("daemon_ended"):
        ended.setdefault(each.subject.lower(), []).append(each)
    for name, lines in list(ended.items())[:_MAX_DAEMONS]:
        ages = [each.age for each in evidence.daemons or () if each.name == name]
        is_down = name in evidence.absent or name in _unreached(evidence)
        is_looping = line_count(lines) > 1 and bool(ages) and max(ages) < _STEADY
        is_out = is_down or is_looping
        is_steady = min(ages, default=0) >= _STEADY and has_stopped_coming(lines, evidence.now)
        how = latest(lines).sample.rpartition(") ")[2] if "exited" in latest(lines).sample else ""
        yield Finding(
            "daemon_crashing",
            _severity(name) if is_out else INFO if is_steady else WARNING,
            f"The {name} {how or 'died'}, {counted(line_count(lines), 'time')} {when(lines)}"
            f"{'' if is_out or not ages else ', and runs again'}.{_reason(evidence, name)}",
            {"daemon": name, "reason": evidence.last_words.get(name, ""), **describe(lines)},
            f"Mend what the end of the {name}'s log names. {_TRY_AGAIN.format(name.upper())}"
            f" {_WHEN_OVER}",
            passed=bool(ages) and not is_down and _has_new_master(evidence, lines),
            subject=name,
            explains=_calls_that_need(name) | {("daemon_down", name)} if is_out else frozenset(),
        ).logged_in(lines)
    if lines := evidence.seen("handoffs_died"):
        yield Finding(
            "daemon_crashing",
            INFO if evidence.daemons and has_stopped_coming(lines, evidence.now) else WARNING,
            f"Our shared port daemon's process for handoffs died"
            f" {counted(line_count(lines), 'time')} {when(lines)}, and was replaced.",
            {"daemon": SHARED_PORT, **describe(lines)},
            "SharedPortLog has the traceback, unless something killed it: see `journalctl -k`."
            f" {_WHEN_OVER} If it goes on, set shared_port_implementation: stock and run site.yml.",
        ).logged_in(lines)


def starters_failing(evidence: Evidence) -> Iterator[Finding]:
    """A job cannot choose how its starter exits, and starters that lose their shadows are few."""
    sound, others = evidence.seen("starter_ended"), evidence.seen("no_starter")
    failed = (
        replace(each, count=each.count - line_count(coinciding(others, [each])))
        for each in evidence.seen("starter_failed")
    )
    lines = [
        each
        for each in failed
        if each.count >= _IN_A_ROW and each.count > 2 * line_count(coinciding(sound, [each]))
    ]
    if lines:
        how = latest(lines).sample.partition("Starter pid ")[2].partition(" ")[2]
        yield Finding(
            "starters_failing",
            WARNING if evidence.has_gone_quiet(lines) else CRITICAL,
            f"{counted(line_count(lines), 'starter')} failed {when(lines)}. The last one {how}.",
            describe(lines),
            cure={"pool_watch_gate": True},
        ).logged_in(lines)


def _has_new_master(evidence: Evidence, lines: list[Burst]) -> bool:
    """A master that restarts itself stays the same process, so only its log tells."""
    starts = [each for each in evidence.seen("starting") if each.daemon == "master"]
    return last_time(starts) >= last_time(lines) > 0 or evidence.has_restarted_since(lines)


def daemon_down(evidence: Evidence) -> Iterator[Finding]:
    if evidence.daemons == []:
        reason = _reason(evidence, "master")
        yield Finding(
            "daemon_down",
            CRITICAL,
            "HTCondor is installed, but the condor_master of this configuration is not running."
            + reason,
            {"daemon": "master", "reason": evidence.last_words.get("master", "")},
            "Mend that, and start it with `systemctl start condor`."
            if reason
            else "Start it with `systemctl start condor`. MasterLog says why it ended.",
            subject="master",
            explains=CALLS_TO_THIS_HOST,
        )
    unreached = _unreached(evidence)
    for name in list({**unreached, **evidence.absent})[:_MAX_DAEMONS]:
        state, result = evidence.absent.get(name), unreached.get(name)
        if result and not state:
            summary = f"The {name} cannot be reached at {result.target.address}. {result.meaning}"
        else:
            what = "turned off" if state == "Hold" else "not running"
            summary = f"The {name} is in DAEMON_LIST, and is {what}."
        yield Finding(
            "daemon_down",
            _severity(name),
            summary + ("" if state == "Hold" else _reason(evidence, name)),
            {"daemon": name, "probe": str(result or ""), "state": state or ""},
            f"`condor_on -subsystem {name.upper()}` starts it. If it is not wanted, take it out of"
            " DAEMON_LIST and run condor_reconfig."
            if state == "Hold"
            else f"MasterLog says why the {name} ended. {_TRY_AGAIN.format(name.upper())}",
            subject=name,
            explains=_calls_that_need(name),
        )


def _unreached(evidence: Evidence) -> dict[str, Result]:
    return {
        each.target.daemon if each.outcome == CLOSED or each.target.name else SHARED_PORT: each
        for each in evidence.probes
        if each.outcome not in {ANSWERED, SILENT}
    }


def _severity(daemon: str) -> Severity:
    return CRITICAL if daemon.startswith(_NEEDED_BY_JOBS) else WARNING


def _reason(evidence: Evidence, daemon: str) -> str:
    words = evidence.last_words.get(daemon, "").rstrip(".")
    return f" The reason: {words}." if words else ""
