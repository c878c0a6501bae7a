"""Finds the negotiators that are at work. An ad outlives its daemon, so each is asked to answer."""

from __future__ import annotations

from typing import NamedTuple

from ..._cedar.sinful import Sinful
from ..._condor.collector import query, status_rows
from ..._condor.config import Config
from ..._condor.layout import NamedCollector, named_collectors
from ..._node.commands import attempt
from ..._node.errors import NodeError
from ..._probe.collectors import targets_of
from ..._probe.prober import ANSWERED, SILENT, Target, probe
from ..._text import printable
from .registration import START_UP, USUAL_INTERVAL, has_just_started

INTERVAL = "NEGOTIATOR_UPDATE_INTERVAL"
_PATIENCE = 4  # enough for two lost SYNs
_MAX_ASKED = 20
_PORT_OF_A_CE = 9619
_SHARES = [f"NEGOTIATOR_{what}_CONSTRAINT" for what in ("SLOT", "SUBMITTER", "JOB")]


class Negotiators(NamedTuple):
    at_work: list[str]
    rivals: list[str]  # those of them that are not confined to a share of the pool
    gone: list[str]  # listed, and not answering
    is_unconfigured: bool = False  # the collector is too new to tell, but its settings do


def find_negotiators(config: Config, timeout: float, *, runs_here: bool) -> Negotiators | None:
    """None for a collector without slots, such as a CE's, which needs no negotiator."""
    ads = query("negotiator", timeout=timeout)[:_MAX_ASKED]
    asked = [each for each in ads if not each.address.is_behind_ccb]
    targets = [Target(each.address.primary, each.address.endpoint) for each in asked]
    results = probe(targets, min(timeout, _PATIENCE))
    # In the middle of a cycle it answers nobody.
    gone = [ad for ad, each in zip(asked, results) if each.outcome not in {ANSWERED, SILENT}]
    alive = [each for each in ads if each not in gone]
    if not ads and not runs_here:
        if has_just_started("", config.integer(INTERVAL, USUAL_INTERVAL) + START_UP, timeout):
            if all(_starts_none(each, config, timeout) for each in named_collectors(config)):
                return Negotiators([], [], [], is_unconfigured=True)
            raise NodeError("the collector has only just started, and lists none")
        if not status_rows("startd", "true", ["Machine"], ("-limit", "1"), timeout):
            return None
    rivals = [each for each in alive if alive[1:] and _takes_everything(each.address, timeout)]
    at_work, rival, lost = ([printable(a.machine) for a in its] for its in (alive, rivals, gone))
    return Negotiators(at_work or [config.text("FULL_HOSTNAME")] * runs_here, rival, lost)


def _starts_none(collector: NamedCollector, config: Config, timeout: float) -> bool:
    """By the settings that this collector runs on, its host has no negotiator and names none."""
    targets = targets_of(collector, config)
    if not targets or collector.port == _PORT_OF_A_CE:
        return False
    address = Sinful(targets[0].address, {"sock": collector.endpoint} if collector.endpoint else {})
    asked = ("-collector", "-address", str(address), "DAEMON_LIST", "NEGOTIATOR_HOST")
    said = attempt("condor_config_val", *asked, timeout=timeout).stdout.upper()
    daemons, _newline, host = said.strip().partition("\n")
    names_none = not host or host.startswith("NOT DEFINED")
    return "COLLECTOR" in daemons and "NEGOTIATOR" not in daemons and names_none


def _takes_everything(address: Sinful, timeout: float) -> bool:
    done = attempt("condor_config_val", "-address", str(address), *_SHARES, timeout=timeout)
    lines = filter(None, done.stdout.splitlines())
    return all(line.startswith("Not defined") for line in lines)
