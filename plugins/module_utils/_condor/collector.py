"""What the pool's daemons advertise to the collector."""

from __future__ import annotations

from typing import NamedTuple

from .._cedar.sinful import Sinful, find_sinful
from .._node.commands import run

_TIMEOUT = 30


class Advertised(NamedTuple):
    machine: str
    address: Sinful


def query(kind: str, constraint: str = "true", pool: str = "") -> list[Advertised]:
    """Ask for one kind of ad, such as `master` or `any`. Raises NodeError."""
    arguments: tuple[str, ...] = (
        f"-{kind}",
        "-constraint",
        constraint,
        "-af",
        "Machine",
        "MyAddress",
    )
    if pool:
        arguments = ("-pool", pool, *arguments)
    rows = dict.fromkeys(run("condor_status", *arguments, timeout=_TIMEOUT).splitlines())
    return [Advertised(row.split()[0], found) for row in rows if (found := find_sinful(row))]
