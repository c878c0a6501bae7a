"""Finds the daemons that the site keeps outside the shared port, each on a port of its own."""

from __future__ import annotations

from pathlib import Path

from .._cedar.sinful import Address, Sinful, find_sinful
from .._condor.config import Config
from .._condor.layout import CORE_DAEMONS, master_address
from .._condor.master import children_of, find_master
from .._node.changes import read_text
from .._node.processes import Process
from .._node.sockets import LISTENING, listening_ports, tcp_sockets
from .prober import Target


def own_port_targets(config: Config, names: set[str]) -> tuple[list[Target], set[str]]:
    """Of these daemons, which have no endpoint: where they listen, and which run unseen.

    Only root can see the port of a daemon that writes no address file, as the negotiator.
    """
    master = find_master(config) if names else None
    if master is None:
        return [], set()
    processes = [master, *children_of(master)]
    targets, unseen = [], set()
    for name in (each.lower() for each in CORE_DAEMONS if each.lower() in names):
        process = next((p for p in processes if p.name == f"condor_{name}"[:15]), None)
        if process is None:
            continue
        address = _written_by(name, config) or _listened_on_by(process, config)
        if address and not address.endpoint:
            bound = bound_to({each.port for each in address.addresses})
            targets += [Target(each, "", address, name=name) for each in bound or address.addresses]
        elif not address and not process.open_files():
            unseen.add(name)
    return targets, unseen


def bound_to(ports: set[int]) -> list[Address]:
    """Where to call them from here. An advertised address may be a forwarder's."""
    return [s.local.from_this_host() for s in tcp_sockets(LISTENING) if s.local.port in ports]


def _written_by(name: str, config: Config) -> Sinful | None:
    return find_sinful(read_text(Path(config.text(f"{name.upper()}_ADDRESS_FILE", "/dev/null"))))


def _listened_on_by(process: Process, config: Config) -> Sinful | None:
    own, ports = master_address(config), listening_ports("tcp")
    inodes = sorted(process.sockets() & ports.keys())
    return Sinful(Address(own.primary.host, ports[inodes[0]]), {}) if own and inodes else None
