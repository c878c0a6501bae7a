"""What the pool's daemons advertise to the collector."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple

from .._cedar.sinful import Sinful, find_sinful
from .._node.commands import run
from .config import Config

_TIMEOUT = 30
_WITHDRAWALS = {
    "Machine": "INVALIDATE_STARTD_ADS",
    "Slot": "INVALIDATE_STARTD_ADS",
    "StartD": "INVALIDATE_STARTD_ADS",
    "DaemonMaster": "INVALIDATE_MASTER_ADS",
    "Collector": "INVALIDATE_COLLECTOR_ADS",
}


class Advertised(NamedTuple):
    machine: str
    address: Sinful


def query(
    kind: str, constraint: str = "true", pool: str = "", timeout: float = _TIMEOUT
) -> list[Advertised]:
    """Ask for one kind of ad, such as `master` or `any`. Raises NodeError."""
    where = ("-pool", pool) if pool else ()
    rows = status_rows(kind, constraint, ("Machine", "MyAddress"), where, timeout)
    return [Advertised(name, found) for name, address in rows if (found := find_sinful(address))]


def own_slots(config: Config, constraint: str, pool: str = "") -> list[str]:
    """The names of this host's slots that are such."""
    mine = f"Machine == {json.dumps(config.text('FULL_HOSTNAME'))} && ({constraint})"
    return [
        row[0] for row in status_rows("startd", mine, ["Name"], ("-pool", pool) if pool else ())
    ]


def status_rows(
    kind: str,
    constraint: str,
    attributes: Sequence[str],
    options: Sequence[str] = (),
    timeout: float = _TIMEOUT,
) -> list[list[str]]:
    """The distinct values of these attributes. A startd's ads are those of its slots."""
    # In newer versions -startd asks for an ad of the daemon, to which no job is matched.
    table = () if kind == "startd" else (f"-{kind}",)
    command = ("condor_status", *table, *options, "-constraint", constraint, "-af:t", *attributes)
    return as_rows(run(*command, timeout=timeout), len(attributes))


def withdraw(kind: str, constraint: str, pool: str = "") -> None:
    """Ask a collector, or all of this host's, to forget some ads. None says that it has."""
    request = f'MyType = "Query"\nTargetType = "{kind}"\nRequirements = {constraint}\n'
    where = ("-pool", pool) if pool else ()
    run("condor_advertise", *where, _WITHDRAWALS[kind], stdin=request, timeout=2 * _TIMEOUT)


def as_rows(output: str, width: int) -> list[list[str]]:
    """Of a tool's `-af:t`. A value with a tab or a line break in it spoils only its own row."""
    rows = (line.split("\t") for line in dict.fromkeys(output.splitlines()))
    return [row for row in rows if len(row) == width]
