"""The pool's own port, and outbound ports that have run out or soon will."""

from __future__ import annotations

from collections.abc import Iterator

from ..._pool_sysctl.model import PORTS_PER_JOB, WIDEST_RANGE
from ..._ports import Ports
from ..._text import counted
from ..evidence import SHARED_PORT, Evidence, Owner
from ..failed_calls import failed_updates
from ..findings import ANY, CALLS_TO_THIS_HOST, CRITICAL, INFO, WARNING, Finding, slowness_of
from ..host.ports import PortBudget
from ..logs.bursts import (
    Burst,
    coinciding,
    describe,
    is_lasting,
    last_time,
    latest,
    line_count,
    when,
)

_MANY_RETRIES = 10
_NEARLY_FULL = 0.8
_FREE_THE_CALLS = (
    "LOWPORT and HIGHPORT (or OUT_LOWPORT, OUT_HIGHPORT) bind outbound connections too. Set"
    " pool_sysctl_free_outbound_ports and run site.yml, or remove them and run condor_reconfig: a"
    " firewall needs only the shared port, or IN_LOWPORT and IN_HIGHPORT."
)
_WIDEN = (
    "Set poolnet_running_jobs and run site.yml, which widens net.ipv4.ip_local_port_range. If it"
    " is already wide, set pool_collector_ccb for the workers or add a submit node. Never set"
    " MAX_JOBS_RUNNING below the number of jobs that run: the schedd would evict the rest."
)
_FIND_THE_RANGE = (
    "The logs do not say which range ran out. Run port_info on that host: it gives the range, what"
    " sets it, and how much of it is used."
)
_WITHOUT_THE_PORT = (
    "daemon_down",
    "daemon_crashing",
    "daemon_silent",
    "ad_file_wrong",
    "address_unusable",
)


def port_taken(evidence: Evidence) -> Iterator[Finding]:
    failures = evidence.seen("listen_failed")
    forbidden = coinciding(failures, evidence.seen("bind_forbidden"))
    lines = [each for each in failures if each not in forbidden and each.subject.isdecimal()]
    port = (
        int(latest(lines).subject) if lines else evidence.settings.port if evidence.settings else 0
    )
    holders = _listeners_on(evidence, port)
    is_serving = any(
        each.is_listening and evidence.daemon_with(each) == SHARED_PORT
        for each in evidence.connections
    )
    holder = next((each for each in holders if not each.is_daemon), None)
    if not lines and (holder is None or is_serving):
        return
    is_open_now = (
        any(each.is_daemon for each in holders)
        or last_time(evidence.seen("port_opened")) > last_time(lines)
        or evidence.has_restarted_since(lines)
    )
    echoes = failed_updates(evidence, lines + evidence.seen("no_ad_file"))
    echoes |= {(echo, ANY) for echo in _WITHOUT_THE_PORT}
    who = f"{holder.name} (pid {holder.pid})" if holder else "Another program"
    summary = f"{who} has port {port}, so HTCondor cannot listen there."
    yield Finding(
        "port_taken",
        CRITICAL,
        summary + (f" It tried {when(lines)}." if lines else ""),
        {
            "port": port,
            **({"process": holder.name, "pid": holder.pid} if holder else {}),
            **describe(lines),
        },
        passed=is_open_now and (holder is None or is_serving),
        explains=frozenset() if is_serving else CALLS_TO_THIS_HOST | echoes,
    ).logged_in(lines)


def _listeners_on(evidence: Evidence, port: int) -> list[Owner]:
    sockets = (c for c in evidence.connections if c.is_listening and c.local.port == port)
    return [owner for each in sockets if (owner := evidence.owners.get(each.inode))]


def ports_exhausted(evidence: Evidence) -> Iterator[Finding]:
    budget, binds = evidence.ports, evidence.seen("bind_failed")
    for_listening = coinciding(binds, evidence.seen("listen_failed"))
    failures = evidence.seen("range_full", "no_local_port")
    failures += [each for each in binds if each not in for_listening]
    retries = evidence.seen("no_local_port_yet")
    lines = failures + retries
    is_short = budget is not None and _is_short(budget)
    if not lines and not is_short:
        return
    summary, facts = _account(lines, budget)
    fix = _remedy(lines, budget)
    if not (failures or is_short or line_count(retries) >= _MANY_RETRIES or is_lasting(retries, 5)):
        summary = f"A connection had to try again for a local port {when(lines)}. None gave up."
        yield Finding("ports_exhausted", INFO, summary, facts, fix, passed=True).logged_in(lines)
        return
    is_quiet = budget is not None and evidence.has_gone_quiet(lines)
    # Only a range of HTCondor's own gives these lines while the kernel's has room.
    was_a_range = any(each.signature != "bind_failed" for each in lines)
    range_is_gone = was_a_range and budget is not None and not budget.is_condors and not is_short
    is_spent = budget is not None and budget.used >= budget.size and not budget.is_condors
    blocked = slowness_of(*{each.daemon for each in lines if not is_quiet})
    unsent = coinciding(evidence.seen("update_failed"), failures)
    yield Finding(
        "ports_exhausted",
        CRITICAL if is_spent or (failures and not is_quiet) else WARNING,
        summary,
        facts,
        fix,
        passed=range_is_gone and is_quiet,
        explains=blocked | {("collector_unreachable", each.host) for each in unsent},
        cure={} if range_is_gone else _cure(fix, budget),
    ).logged_in(lines)


def _cure(fix: str, budget: PortBudget | None) -> dict[str, object]:
    if fix == _FREE_THE_CALLS:
        return {"pool_sysctl_free_outbound_ports": True}
    is_for_jobs = budget and budget.need_at_most >= _NEARLY_FULL * budget.size
    if budget and budget.job_limit and is_for_jobs and budget.ports == WIDEST_RANGE:
        return {"pool_collector_ccb": True}
    return {}


def _account(lines: list[Burst], budget: PortBudget | None) -> tuple[str, dict[str, object]]:
    """The summary and the evidence."""
    facts: dict[str, object] = {**describe(lines)}
    sentences = [
        f"HTCondor found no free local port {counted(line_count(lines), 'time')} {when(lines)}."
        if lines
        else "Outbound ports are running out, or will at full load."
    ]
    if logged := _logged_range(lines):
        size = max(0, logged.size)
        facts |= {"logged_range": str(logged), "logged_size": size}
        sentences.append(
            f"The log's range, {logged}, has {size:,} ports: enough for about"
            f" {size // PORTS_PER_JOB:,} running jobs."
        )
    if budget:
        facts |= budget.describe()
        sentences.append(
            f"{budget.used:,} of the {budget.size:,} ports in {budget.ports} are in use. HTCondor"
            f" needs {budget.need_now:,} now, and {budget.need_at_most:,} at full load."
        )
    return " ".join(sentences), facts


def _remedy(lines: list[Burst], budget: PortBudget | None) -> str:
    if _logged_range(lines) or (budget and budget.is_condors):
        return _FREE_THE_CALLS
    is_kernels = budget is not None or all(each.signature == "bind_failed" for each in lines)
    return _WIDEN if is_kernels else _FIND_THE_RANGE


def _is_short(budget: PortBudget) -> bool:
    is_nearly_full = max(budget.used, budget.need_now) >= _NEARLY_FULL * budget.size
    return is_nearly_full or budget.need_at_most > budget.size


def _logged_range(lines: list[Burst]) -> Ports | None:
    named = [each for each in lines if each.signature == "range_full" and "~" in each.subject]
    return Ports(*map(int, latest(named).subject.split("~"))) if named else None


def shared_port_bypassed(evidence: Evidence) -> Iterator[Finding]:
    if evidence.bypassing:
        yield Finding(
            "shared_port_bypassed",
            INFO,
            f"These daemons listen on ports of their own: {', '.join(evidence.bypassing)}. That is"
            " this site's choice, and site.yml leaves it alone.",
            {"ports": {name: ports[:10] for name, ports in evidence.bypassing.items()}},
        )
