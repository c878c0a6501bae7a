"""The node against what site.yml left on it."""

from __future__ import annotations

from collections.abc import Iterator

from ..._condor.our_files import BESIDE_ANOTHER_TOOL, DELETED
from ..._text import counted, name_a_few
from ..evidence import Evidence
from ..findings import INFO, WARNING, Finding
from ..host.callers import describe_call
from ..interface import OBSERVING

_MAX_CALLERS = 20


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


def restart_pending(evidence: Evidence) -> Iterator[Finding]:
    if evidence.pending_restart:
        yield Finding(
            "restart_pending",
            INFO,
            f"Some settings wait for a restart of HTCondor: {'; '.join(evidence.pending_restart)}.",
            {"pending": evidence.pending_restart},
        )


def callers_refused(evidence: Evidence) -> Iterator[Finding]:
    if not (callers := evidence.callers) or not callers["listed"]:
        return
    listed = callers["listed"][:_MAX_CALLERS]
    told = list(map(describe_call, listed))
    addresses = dict.fromkeys(each["address"] for each in listed if each["can_be_trusted"])
    offer = ", ".join(["...", *(f'"{each}"' for each in addresses)])
    offers = {"to_admit": f"poolnet_trusted_networks: [{offer}]" if addresses else ""}
    fix = "To admit one, add its address to poolnet_trusted_networks and run site.yml."
    if addresses and evidence.settings and "COLLECTOR" in evidence.settings.daemon_list:
        offers["to_admit_to_the_collectors_alone"] = f"poolnet_monitor_networks: [{offer}]"
        fix += " For one that only queries the collectors, poolnet_monitor_networks is enough."
    yield Finding(
        "callers_refused",
        INFO,
        f"Our firewall rules {'have' if callers['is_enforced'] else 'would have'} refused"
        f" {counted(callers['count'], 'caller')}, such as {', '.join(told[:3])}."
        + " The record is full, so it lacks the newer ones."
        * callers["is_full"],
        {"callers": told, **offers},
        fix,
        peers=list(dict.fromkeys(each["address"] for each in callers["listed"])),
    )


def firewall_not_enforcing(evidence: Evidence) -> Iterator[Finding]:
    if evidence.deployed and evidence.deployed["firewall"] == OBSERVING:
        yield Finding(
            "firewall_not_enforcing",
            INFO,
            "Our firewall rules here are not enforcing yet: they only record callers.",
            {},
        )
