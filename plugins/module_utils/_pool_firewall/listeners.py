"""The fixed ports on which this HTCondor listens."""

from __future__ import annotations

from pathlib import Path

from .._condor.config import Config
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
from .._node.changes import read_text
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
    return list(dict.fromkeys(filter(None, [*ports, _collectors_own(config)])))


def separate_collector_port() -> int | None:
    """That of a collector outside the shared port."""
    return _collectors_own(master_config())


def _collectors_own(config: Config | None) -> int | None:
    is_separate = config and "COLLECTOR" in daemon_list(config) and not fronts_collector(config)
    return own_collector_port(config) if config and is_separate else None


def on_changing_ports(rules: Rules) -> list[str]:
    """The daemons that are not behind the shared port, and take calls where we guard nothing."""
    master = find_master()
    if not master:
        return []
    endpoints = _unix_listeners()
    open_ports = {
        inode
        for inode, port in listening_ports("tcp").items()
        if not any(kind == "tcp" and ports.holds(port) for kind, ports in rules.guarded)
    }
    shared_port = find_shared_port(master)
    daemons = (each for each in (master, *children_of(master)) if each != shared_port)
    return sorted(
        {
            Path(each.read("cmdline").partition("\0")[0]).name
            for each in daemons
            if (sockets := each.sockets()) & open_ports and not sockets & endpoints
        }
    )


def _unix_listeners() -> set[int]:
    rows = map(str.split, read_text(Path("/proc/net/unix")).splitlines())
    return {int(row[6]) for row in rows if len(row) > 6 and row[3] == "00010000"}


def unguarded(rules: Rules) -> list[str]:
    """Each as `port/protocol (program)`. A port that the kernel picked is not fixed."""
    master = find_master()
    daemons = [master, *children_of(master)] if master else []
    owners = {inode: each.full_name() for each in daemons for inode in each.sockets()}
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
