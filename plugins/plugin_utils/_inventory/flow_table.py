"""The pool's flows as a table for the site's network team."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator

from ...module_utils._condor.layout import DEFAULT_PORT
from ...module_utils._pool_firewall.interface import COLLECTOR_PORT, POOL_PORT
from ...module_utils._pool_firewall.rules import without_overlap
from .flows import OUTSIDE, admission
from .pool import Pool, kinds_of
from .variables import Variables

_COLUMNS = ("Purpose", "Protocol", "Ports", "From", "To", "From addresses", "To addresses")
Row = tuple[str, ...]


def flow_rows(hosts: Iterable[Variables], pool: Pool) -> list[Row]:
    """One row for each flow, kind of caller and kind of host. It holds no text of the user's."""
    destinations: dict[tuple[Row, Row], list[str]] = {}
    for variables, kinds, own in _destinations(hosts, pool):
        flows, sets = admission(variables, kinds, pool)
        port = str(variables.poolnet_port or DEFAULT_PORT)
        for flow in flows:
            for caller, networks in sets[flow.peers].items():
                ports = port if flow.ports in {POOL_PORT, COLLECTOR_PORT} else flow.ports
                row = (flow.purpose, flow.protocol, ports, caller, " and ".join(kinds))
                destinations.setdefault((row, tuple(networks)), []).extend(own)
    return sorted(
        (*row, " ".join(without_overlap(sources)), " ".join(without_overlap(targets)))
        for (row, sources), targets in destinations.items()
        if sources
    )


def _destinations(
    hosts: Iterable[Variables], pool: Pool
) -> Iterator[tuple[Variables, list[str], list[str]]]:
    """Each host, and each set of hosts known only as networks, with its kinds and addresses."""
    outside: dict[tuple[str, Row], Variables] = {}
    for variables in hosts:
        kinds = kinds_of(variables.source, pool.group_names)
        yield variables, kinds, pool.addresses(kinds[0])[variables.host]
        for kind, name in OUTSIDE.items():
            if networks := pool.networks_in(variables, name):
                outside.setdefault((kind, tuple(networks)), variables)
    for (kind, addresses), named_by in outside.items():
        alike = pool.members[kind]  # Those in the networks are taken to be set up as these are.
        yield pool.variables_of(alike[0]) if alike else named_by, [kind], list(addresses)


def as_csv(rows: list[Row]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_COLUMNS, *rows])
    return text.getvalue()


def as_markdown(rows: list[Row]) -> str:
    table = [_COLUMNS, ("---",) * len(_COLUMNS), *rows]
    return (
        "# Network flows of the HTCondor pool\n\n"
        "Each row is a direction in which connections are opened; replies must pass too.\n"
        f"The shared port is shown as `poolnet_port`, or {DEFAULT_PORT} where that is not set.\n\n"
    ) + "".join(f"| {' | '.join(row)} |\n" for row in table)
