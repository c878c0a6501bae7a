"""Finds the daemons that the site keeps outside the shared port, each on a port of its own."""

from __future__ import annotations

from pathlib import Path

from .._cedar.sinful import Address, Sinful, find_sinful
from .._node.changes import read_text
from .._node.processes import Process
from .._node.sockets import listening_ports
from .config import Config
from .layout import CORE_DAEMONS, daemon_endpoints, daemon_list, daemon_of, master_address
from .master import children_of, find_master


def daemons_outside(config: Config) -> dict[str, Sinful | None]:
    """With their addresses. Only root can find the negotiator's, which is in no file."""
    inside = {daemon_of(endpoint).upper() for endpoint in daemon_endpoints(config)}
    others = [name for name in CORE_DAEMONS if name in {"MASTER", *daemon_list(config)} - inside]
    master = find_master(config) if others else None
    processes = [master, *children_of(master)] if master else []
    found: dict[str, Sinful | None] = {}
    for name in map(str.lower, others):
        process = next((each for each in processes if each.name == f"condor_{name}"[:15]), None)
        if process is None:
            continue
        address = _written_by(name, config) or _listened_on_by(process, config)
        if not (address.endpoint if address else process.open_files()):
            found[name] = address
    return found


def _written_by(name: str, config: Config) -> Sinful | None:
    return find_sinful(read_text(Path(config.text(f"{name.upper()}_ADDRESS_FILE", "/dev/null"))))


def _listened_on_by(process: Process, config: Config) -> Sinful | None:
    own, ports = master_address(config), listening_ports("tcp")
    inodes = sorted(process.sockets() & ports.keys())
    return Sinful(Address(own.primary.host, ports[inodes[0]]), {}) if own and inodes else None
