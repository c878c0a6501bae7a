"""Settings that only a restart of HTCondor brings into force, found by looking at what runs."""

from __future__ import annotations

from pathlib import Path

from .._node.commands import run
from .._node.errors import NodeError
from .._node.processes import Process, all_processes, wait_until
from .._node.sockets import abstract_backlogs
from .._probe.local import probe_locally
from .._probe.prober import ANSWERED
from .config import Config, ConfigError
from .layout import configured_port, daemon_endpoints, daemon_of, master_config, port_in_use
from .master import (
    STOCK_PROCESS_NAME,
    children_of,
    find_shared_port,
    would_change_sharing,
)

_DESCRIPTOR_SETTINGS = {
    "condor_schedd": "SCHEDD_MAX_FILE_DESCRIPTORS",
    "condor_collecto": "COLLECTOR_MAX_FILE_DESCRIPTORS",
    STOCK_PROCESS_NAME: "SHARED_PORT_MAX_FILE_DESCRIPTORS",
}
_RESTART_TIMEOUT = 120


def pending_restart(master: Process) -> list[str]:
    config = master_config("SOCKET_LISTEN_BACKLOG", *_DESCRIPTOR_SETTINGS.values())
    if config is None:
        return []
    if would_change_sharing(master, config):
        return [f"USE_SHARED_PORT is to be {config.text('USE_SHARED_PORT')}"]
    pending = _pending_backlog(config)
    in_use, port = port_in_use(config), configured_port(config)
    if in_use and port and in_use != port and find_shared_port(master):
        pending.append(f"the port is {in_use} and is to be {port}")
    for child in children_of(master):
        if setting := _DESCRIPTOR_SETTINGS.get(child.name):
            limit = child.number_after("limits", "Max open files")
            if limit and limit < (wanted := config.integer(setting, 0)):
                pending.append(f"{setting} is {limit} and is to be {wanted}")
    return pending


def _pending_backlog(config: Config) -> list[str]:
    ceiling = int(Path("/proc/sys/net/core/somaxconn").read_text("ascii"))
    wanted = min(config.integer("SOCKET_LISTEN_BACKLOG", 4096), ceiling)
    try:
        backlogs = abstract_backlogs()
    except OSError:
        return []
    return [
        f"the {daemon_of(endpoint)}'s listen backlog is {backlogs[name]} and is to be {wanted}"
        for endpoint, name in daemon_endpoints(config).items()
        if backlogs.get(name, wanted) < wanted and daemon_of(endpoint) != "master"
    ]


def has_jobs() -> bool:
    """Whether a job runs here or from here. A schedd's children are shadows and local jobs."""
    processes = all_processes()
    schedds = {process.pid for process in processes if process.name == "condor_schedd"}
    return any(each.name == "condor_starter" or each.parent in schedds for each in processes)


def restart_condor() -> None:
    """Call this only on a node without jobs: even a peaceful restart ends a schedd's local ones."""
    before = _master_instance()
    # Peaceful, for a job that starts at this very moment.
    run("condor_restart", "-peaceful", "-master", timeout=60)
    if not wait_until(lambda: _master_instance() not in {before, ""}, _RESTART_TIMEOUT):
        raise NodeError(
            f"HTCondor was asked to restart and is not back after {_RESTART_TIMEOUT} s. If a job"
            " has just started here, it restarts when that ends. See its MasterLog."
        )


def _master_instance() -> str:
    """The master's instance id, once all of its daemons answer."""
    try:
        config = master_config()
    except ConfigError:
        return ""
    results = probe_locally(config, 2) if config else []
    if any(result.outcome != ANSWERED for result in results):
        return ""
    return next((each.instance for each in results if each.target.daemon == "master"), "")
