"""Calls each collector by itself, so that one which is down holds no other up."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from ..._cedar.sinful import Address
from ..._condor.config import Config
from ..._condor.layout import (
    COLLECTOR_SETTINGS,
    DEFAULT_PORT,
    NamedCollector,
    master_config,
    named_collectors,
    parse_collectors,
)
from ..._node.errors import NodeError
from ..._probe.collectors import best_of, targets_of
from ..._probe.prober import ANSWERED, CLOSED, UNCHECKED, Result, Target, probe
from ..._text import printable

Answer = TypeVar("Answer")
_PATIENCE = 8  # NRPE gives a check ten seconds.


class CollectorDownError(NodeError):
    def __init__(self, collector: NamedCollector, result: Result | None) -> None:
        self.collector, self.result = collector, result
        why = result.meaning if result else "Its name does not resolve."
        super().__init__(f"The collector {as_pool(collector)} does not answer. {why}")


def collectors_of(pool: str = "") -> list[NamedCollector]:
    """Those that `pool` names, or else those that HTCondor's tools would ask here."""
    if pool:
        return parse_collectors(pool, DEFAULT_PORT)
    return list(dict.fromkeys(named_collectors(Config(COLLECTOR_SETTINGS, "TOOL"))))


def as_pool(collector: NamedCollector) -> str:
    """For a tool's option -pool."""
    endpoint = f"?sock={collector.endpoint}" if collector.endpoint else ""
    return printable(f"{Address(collector.host, collector.port)}{endpoint}")


def ask(collector: NamedCollector, question: Callable[[str], Answer]) -> Answer:
    """Raises CollectorDownError, or NodeError if a collector that is up refuses the question."""
    if not (config := master_config()):
        raise NodeError("HTCondor is not installed here.")
    if not (targets := targets_of(collector, config)):
        raise CollectorDownError(collector, None)
    # Asked for by its endpoint, a collector logs nothing. One with a port of its own hangs up.
    result = _best([each._replace(endpoint=each.endpoint or "collector") for each in targets])
    if result.outcome not in {ANSWERED, CLOSED, UNCHECKED}:
        raise CollectorDownError(collector, result)
    try:
        return question(as_pool(collector))
    except NodeError:
        result = _best(targets)
        if result.outcome in {ANSWERED, UNCHECKED}:
            raise
        raise CollectorDownError(collector, result) from None


def _best(targets: list[Target]) -> Result:
    return best_of(probe(targets, _PATIENCE))
