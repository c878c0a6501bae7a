"""The fixed ports on which this HTCondor listens."""

from __future__ import annotations

from pathlib import Path

from .._condor.layout import (
    DEFAULT_PORT,
    configured_port,
    daemon_list,
    fronts_collector,
    master_config,
    own_collector_port,
    port_in_use,
)
from .._condor.master import children_of, find_master, find_shared_port
from .._node.errors import NodeError
from .._node.sockets import listening_ports
from .rules import Rules

_EPHEMERAL = Path("/proc/sys/net/ipv4/ip_local_port_range")


def pool_ports(asked: int | None) -> list[int]:
    """The port that HTCondor is to use, the one that it uses now, and a collector's own."""
    config = master_config()
    port = asked or (configured_port(config) if config else DEFAULT_PORT)
    if not port:
        raise NodeError("SHARED_PORT_PORT is 0, a new port at each start. Set poolnet_port.")
    ports = [port]
    if config and (master := find_master(config)) and find_shared_port(master):
        ports.append(port_in_use(config))
    if config and "COLLECTOR" in daemon_list(config) and not fronts_collector(config):
        ports.append(own_collector_port(config) or 0)
    return list(dict.fromkeys(filter(None, ports)))


def unguarded(rules: Rules) -> list[str]:
    """Each as `port/protocol (program)`. A port that the kernel picked is not fixed."""
    master = find_master()
    daemons = [master, *children_of(master)] if master else []
    owners = {inode: each.name for each in daemons for inode in each.sockets()}
    low, high = map(int, _EPHEMERAL.read_text("ascii").split())
    found = (
        f"{port}/{protocol} ({name})"
        for protocol in ("tcp", "udp")
        for inode, port in listening_ports(protocol).items()
        if (name := owners.get(inode))
        and not low <= port <= high
        and not any(kind == protocol and ports.holds(port) for kind, ports in rules.guarded)
    )
    return sorted(set(found))
