"""Settings that only a restart of HTCondor brings into force, found by looking at what runs."""

from __future__ import annotations

from pathlib import Path

from .._node.processes import Process
from .._node.sockets import abstract_backlogs
from .config import Config
from .layout import configured_port, daemon_endpoints, daemon_of, master_config, port_in_use
from .master import (
    STOCK_PROCESS_NAME,
    children_of,
    find_shared_port,
    would_change_sharing,
)
from .upgrade import pending_upgrade

_BACKLOG = "SOCKET_LISTEN_BACKLOG"
_DESCRIPTOR_SETTINGS = {
    "condor_schedd": "SCHEDD_MAX_FILE_DESCRIPTORS",
    "condor_collecto": "COLLECTOR_MAX_FILE_DESCRIPTORS",
    STOCK_PROCESS_NAME: "SHARED_PORT_MAX_FILE_DESCRIPTORS",
}


def pending_restart(master: Process, *, with_limits: bool = True) -> list[str]:
    """A removal leaves the limits out: it is about to take away those that we raised."""
    config = master_config(_BACKLOG, "CONDOR_VERSION")
    if config is None:
        return []
    pending = pending_upgrade(config)
    if would_change_sharing(master, config):
        return [*pending, f"USE_SHARED_PORT is to be {config.text('USE_SHARED_PORT')}"]
    serving = find_shared_port(master)
    in_use, port = port_in_use(config), configured_port(config)
    if in_use and port and in_use != port and serving:
        pending.append(f"the port is {in_use} and is to be {port}")
    if not with_limits:
        return pending
    # Our daemon holds the clients for which a daemon's own queue has no room.
    if serving is None or serving.name == STOCK_PROCESS_NAME:
        pending += _pending_backlog(config)
    return pending + _pending_descriptors(master)


def _pending_descriptors(master: Process) -> list[str]:
    pending = []
    for child in children_of(master):
        if setting := _DESCRIPTOR_SETTINGS.get(child.name):
            limit = child.number_after("limits", "Max open files")
            own = Config([setting], setting.removesuffix("_MAX_FILE_DESCRIPTORS"))
            if limit and limit < (wanted := own.integer(setting, 0)):
                pending.append(f"{setting} is {limit} and is to be {wanted}")
    return pending


def _pending_backlog(config: Config) -> list[str]:
    ceiling = int(Path("/proc/sys/net/core/somaxconn").read_text("ascii"))
    try:
        backlogs = abstract_backlogs()
    except OSError:
        return []
    pending = []
    for endpoint, name in daemon_endpoints(config).items():
        daemon, wanted = daemon_of(endpoint), min(config.integer(_BACKLOG, 4096), ceiling)
        if daemon != "master" and backlogs.get(name, wanted) < wanted:
            wanted = min(Config([_BACKLOG], daemon).integer(_BACKLOG, 4096), ceiling)
            if backlogs[name] < wanted:  # and the daemon has no smaller one of its own
                pending.append(
                    f"the {daemon}'s listen backlog is {backlogs[name]} and is to be {wanted}"
                )
    return pending
