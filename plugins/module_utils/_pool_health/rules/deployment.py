"""The node against what site.yml left on it."""

from __future__ import annotations

from collections.abc import Iterator

from ..._condor.drain import DRAINING, RETIRED
from ..._condor.our_files import BESIDE_ANOTHER_TOOL, DELETED
from ..._pool_watch import cron_job
from ..._text import name_a_few
from ..evidence import Evidence
from ..findings import INFO, WARNING, Finding
from ..host.callers import describe_refusals
from ..interface import OBSERVING
from ..out_of_service import out_of_service


def drift(evidence: Evidence) -> Iterator[Finding]:
    if evidence.drift:
        yield Finding(
            "drift",
            WARNING,
            f"This host has changed since site.yml ran: {name_a_few(evidence.drift, 3, '; ')}.",
            {"differences": evidence.drift},
            "Run site.yml again. To keep a kernel value, put it in pool_sysctl_overrides."
            + f" {BESIDE_ANOTHER_TOOL}" * any(each.endswith(DELETED) for each in evidence.drift),
        )
    if evidence.overridden:
        yield Finding(
            "drift",
            WARNING,
            f"Your settings override ours: {name_a_few(evidence.overridden, 3, '; ')}.",
            {"differences": evidence.overridden},
            "Take that setting out of your file, and run condor_reconfig. To keep your value, give"
            " it to the collection's variable for that setting, and then run site.yml.",
        )


def summary_not_published(evidence: Evidence) -> Iterator[Finding]:
    if source := evidence.cron_list_at:
        summary = cron_job.describe_replacement(source)
        yield Finding("summary_not_published", INFO, summary, {"set_at": source}, cron_job.ADVICE)


def draining(evidence: Evidence) -> Iterator[Finding]:
    if evidence.drain.state_at(evidence.now) == DRAINING:
        yield out_of_service(DRAINING)


def retired(evidence: Evidence) -> Iterator[Finding]:
    if evidence.drain.state == RETIRED:
        yield out_of_service(RETIRED)


def restart_pending(evidence: Evidence) -> Iterator[Finding]:
    if evidence.pending_restart:
        yield Finding(
            "restart_pending",
            INFO,
            f"Some settings wait for a restart of HTCondor: {'; '.join(evidence.pending_restart)}.",
            {"pending": evidence.pending_restart},
        )


def callers_refused(evidence: Evidence) -> Iterator[Finding]:
    if evidence.callers and evidence.callers["listed"]:
        is_manager = evidence.settings is not None and "COLLECTOR" in evidence.settings.daemon_list
        yield describe_refusals(evidence.callers, is_manager=is_manager)


def firewall_not_enforcing(evidence: Evidence) -> Iterator[Finding]:
    if evidence.deployed and evidence.deployed["firewall"] == OBSERVING:
        yield Finding(
            "firewall_not_enforcing",
            INFO,
            "Our firewall rules here are not enforcing yet: they only record callers.",
            {},
        )
