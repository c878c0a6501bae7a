"""Looks for this node's callers wherever they are known."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from ..._condor.layout import master_config
from ..._condor.master import find_master
from ..._condor.schedds import schedds_here
from ..._node.changes import Changes
from ..._node.commands import attempt
from ..._node.errors import NodeError
from ..listeners import pool_ports, separate_collector_port
from ..rules import Rules
from .ads import advertised, running_jobs_of
from .connections import connected, on_record
from .logs import LOG_SETTINGS, in_logs
from .neighbours import Neighbours
from .sign import Sign, as_network


class Found(NamedTuple):
    signs: list[Sign]
    patterns: list[str]  # in FLOCK_FROM, for names whose addresses nobody can list


def search(
    kinds: Collection[str],
    asked_port: int | None,
    kept: Rules | None,
    changes: Changes,
    *,
    is_first: bool,
) -> Found:
    """The past counts only before a host first enforces: later, it is full of peers that left."""
    signs = connected() + (on_record(kept, changes) if is_first else [])
    config = master_config(*LOG_SETTINGS)
    if config is None:
        return Found(signs, [])
    port, is_running = pool_ports(asked_port)[0], find_master() is not None
    collector_port = separate_collector_port() or port
    schedds = schedds_here(config) if "submit" in kinds else []
    further = [each for each in schedds if each.local_name]
    neighbours = Neighbours(kinds, further, changes, is_running=is_running)
    signs += neighbours.named(port, collector_port) + neighbours.their_workers(port)
    if is_running:
        signs += in_the_pool(kinds, collector_port if "central_manager" in kinds else port, changes)
    for schedd in schedds if is_running else ():
        try:
            signs += running_jobs_of(schedd, port)
        except NodeError as error:
            changes.notes.append(
                f"The workers that run {schedd.label}'s jobs were not checked: {error}"
            )
    if is_first:
        signs += in_logs(config, port, collector_port, changes, further)
    own = _own_addresses()
    others = [each for each in signs if each.caller.address not in own]
    return Found(others, neighbours.patterns() if is_first else [])


def in_the_pool(kinds: Collection[str], port: int, changes: Changes) -> list[Sign]:
    try:
        return advertised(kinds, port)
    except NodeError as error:
        changes.notes.append(f"The addresses that the pool advertises were not checked: {error}")
        return []


def _own_addresses() -> set[str | None]:
    listed = attempt("ip", "-oneline", "address").stdout
    return set(map(as_network, re.findall(r" inet6? ([0-9a-f.:]+)", listed)))
