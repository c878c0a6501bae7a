"""Outbound ports that have run out, or soon will."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..._pool_sysctl.model import PORTS_PER_JOB
from ..._ports import Ports
from ..._text import counted
from ..evidence import Evidence
from ..findings import CRITICAL, INFO, WARNING, Finding
from ..host.ports import PortBudget
from ..logs.tally import Sighting, describe, when

_NEARLY_FULL = 0.8
_DROP_THE_RANGE = (
    "Remove LOWPORT and HIGHPORT (and OUT_LOWPORT, OUT_HIGHPORT), which bind outbound connections"
    " too, then run condor_reconfig. A firewall needs only the shared port, or IN_LOWPORT and"
    " IN_HIGHPORT."
)
_WIDEN = (
    "Set poolnet_running_jobs and run site.yml, which widens net.ipv4.ip_local_port_range. If it"
    " is already wide, lower MAX_JOBS_RUNNING or add a submit node."
)


def ports_exhausted(evidence: Evidence) -> Iterator[Finding]:
    budget, lines = evidence.ports, evidence.seen("range_full", "no_local_port", "bind_failed")
    is_short = budget is not None and _is_short(budget)
    if not lines and not is_short:
        return
    facts, sentences = describe(lines), []
    if lines:
        times = counted(facts["lines"], "time")
        sentences.append(f"HTCondor found no free local port {times} {when(facts)}.")
    if logged := _logged_range(lines):
        facts |= logged
        sentences.append(
            f"The log's range, {logged['logged_range']}, has {logged['logged_size']:,} ports:"
            f" enough for about {logged['logged_size'] // PORTS_PER_JOB:,} running jobs."
        )
    if budget:
        facts |= budget.describe()
        sentences.append(
            f"{budget.used:,} of the {budget.size:,} ports in {budget.ports} are in use. HTCondor"
            f" needs {budget.need_now:,} now, and {budget.need_at_most:,} at full load."
        )
    if not lines:
        sentences.insert(0, "Outbound ports are running out, or will at full load.")
    blames_range = any(each.signature != "bind_failed" for each in lines)
    is_quiet = budget is not None and evidence.has_gone_quiet(lines)
    range_is_gone = budget is not None and not budget.is_condors and not is_short
    is_spent = budget is not None and budget.used >= budget.size and not budget.is_condors
    yield Finding(
        "ports_exhausted",
        CRITICAL if is_spent or (lines and not is_quiet) else WARNING,
        " ".join(sentences),
        facts,
        _DROP_THE_RANGE if (budget and budget.is_condors) or blames_range else _WIDEN,
        passed=blames_range and range_is_gone and is_quiet,
    )


def _is_short(budget: PortBudget) -> bool:
    is_nearly_full = max(budget.used, budget.need_now) >= _NEARLY_FULL * budget.size
    return is_nearly_full or budget.need_at_most > budget.size


def _logged_range(lines: list[Sighting]) -> dict[str, Any]:
    named = [each for each in lines if each.signature == "range_full" and "~" in each.subject]
    if not named:
        return {}
    ports = Ports(*map(int, max(named, key=lambda each: each.last or 0).subject.split("~")))
    return {"logged_range": str(ports), "logged_size": max(0, ports.size)}


def shared_port_bypassed(evidence: Evidence) -> Iterator[Finding]:
    if evidence.bypassing:
        yield Finding(
            "shared_port_bypassed",
            INFO,
            f"These daemons listen on ports of their own: {', '.join(evidence.bypassing)}.",
            {"ports": {name: ports[:10] for name, ports in evidence.bypassing.items()}},
            "Set USE_SHARED_PORT = True (site.yml does) and <DAEMON>_USES_SHARED_PORT = True, and"
            " restart HTCondor; or open those ports in the firewall.",
        )
