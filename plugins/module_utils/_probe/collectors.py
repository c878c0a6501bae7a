"""Calls the collectors as this node's daemons do: by what COLLECTOR_HOST says."""

from __future__ import annotations

import socket
from typing import NamedTuple

from .._cedar.sinful import Address
from .._condor.config import Config
from .._condor.layout import (
    COLLECTOR_SETTINGS,
    CORE_DAEMONS,
    NamedCollector,
    advertised_address,
    daemon_list,
    master_address,
    named_collectors,
)
from .prober import ANSWERED, CLOSED, Result, Target, probe

# A daemon may have a COLLECTOR_HOST of its own.
_CALLERS = tuple(name for name in CORE_DAEMONS if name != "COLLECTOR")


class Verdict(NamedTuple):
    probes: list[Result]
    cut_off: list[str]  # for each list of collectors of which none answers, why
    doubts: list[str]  # collectors that do not answer while another does


def check_collectors(config: Config, timeout: float) -> Verdict:
    lists = _lists(config)
    targets = {each: targets_of(each, config) for named in lists for each in named}
    distinct = list({each[:2]: each for found in targets.values() for each in found}.values())
    results = {each.target[:2]: each for each in probe(distinct, timeout)}

    def complaint(collector: NamedCollector) -> str:
        own = [results[each[:2]] for each in targets[collector]]
        if any(each.outcome == ANSWERED for each in own):
            return ""
        return str(own[0]) if own else f"{collector.host} does not resolve here."

    verdict = Verdict(list(results.values()), [], [])
    for named, source in lists.items():
        complaints = list(filter(None, map(complaint, named)))
        said = " ".join(complaints)
        if len(complaints) == len(named):
            verdict.cut_off.append(f"No collector in COLLECTOR_HOST ({source}) answers: {said}")
        elif complaints:
            verdict.doubts.append(f"A collector in COLLECTOR_HOST ({source}) is missing: {said}")
    return verdict


def _lists(config: Config) -> dict[tuple[NamedCollector, ...], str]:
    """Each list of collectors that a daemon here has, and where it is set."""
    views = [config]
    views += [
        Config(COLLECTOR_SETTINGS, name) for name in _CALLERS[1:] if name in daemon_list(config)
    ]
    lists = {tuple(named_collectors(each)): each.source("COLLECTOR_HOST") for each in views}
    return {named: source for named, source in lists.items() if named}


def targets_of(collector: NamedCollector, config: Config) -> list[Target]:
    """Its addresses in the one family that HTCondor would dial."""
    try:
        found = socket.getaddrinfo(collector.host, None)
    except (OSError, UnicodeError):
        return []
    addresses = sorted({Address(str(info[4][0]), collector.port) for info in found})
    own = advertised_address(config) or master_address(config)
    families = {each.is_ipv6 for each in own.addresses} if own else {False, True}
    usable = [each for each in addresses if each.is_ipv6 in families] or addresses
    if config.boolean("PREFER_IPV4", default=True):
        usable = [each for each in usable if not each.is_ipv6] or usable
    return [Target(each, collector.endpoint) for each in usable]


def best_of(results: list[Result]) -> Result:
    """Of the probes of one collector's addresses, the one that got furthest."""
    return min(results, key=lambda each: (each.outcome != ANSWERED, each.outcome != CLOSED))
