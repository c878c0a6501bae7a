"""The running condor_master of this configuration, and what it has started.

A host may run other HTCondors: an HTCondor-CE, a pilot job's, a user's, a container's.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from .._node.changes import read_text
from .._node.processes import Process, all_processes, descendants, find_process
from .._node.sockets import abstract_listeners
from .config import Config
from .layout import is_set_to_share, master_address, master_config, pid_in

OUR_PROGRAM_NAME = "poolnet-shared-port"
STOCK_PROCESS_NAME = "condor_shared_p"
_SCHEDDS_HELPERS = {"condor_schedd", "condor_procd"}


def find_master(config: Config | None = None) -> Process | None:
    config = config or master_config()
    if config is None:
        return None
    found = map(find_process, _pids_from_address(config) or _pids_from_lock(config))
    return next((each for each in found if each and each.name == "condor_master"), None)


def _pids_from_address(config: Config) -> list[int]:
    """The file outlasts a crash, and its pid may be reused: the endpoint must still be there."""
    address = master_address(config)
    pid = address and pid_in(address.endpoint)
    if address and pid and any(n.endswith(f"/{address.endpoint}") for n in abstract_listeners()):
        return [pid]
    return []


def _pids_from_lock(config: Config) -> list[int]:
    """For a master that is starting, or has no shared port. It locks this file while it runs."""
    lock = Path(config.text("MASTER_INSTANCE_LOCK", f"{config.text('LOCK')}/InstanceLock"))
    try:
        file = lock.stat()
    except OSError:
        return []
    locks = read_text(Path("/proc/locks"))
    device = f"{os.major(file.st_dev):02x}:{os.minor(file.st_dev):02x}"
    # On btrfs and overlayfs the device there is not the one that stat gives.
    return [
        int(pid)
        for pid, its_device in re.findall(rf" WRITE +(\d+) (\w+:\w+):{file.st_ino} ", locks)
        if its_device == device or _has_open(Process(int(pid), 0, ""), lock)
    ]


def _has_open(process: Process, path: Path) -> bool:
    return process.shares_our_namespaces() and str(path.resolve()) in process.open_files()


def children_of(master: Process) -> list[Process]:
    return [process for process in all_processes() if process.parent == master.pid]


def find_shared_port(master: Process) -> Process | None:
    return next(
        (
            child
            for child in children_of(master)
            if child.name == STOCK_PROCESS_NAME or OUR_PROGRAM_NAME in child.read("cmdline")
        ),
        None,
    )


def has_jobs(master: Process) -> bool:
    """Whether a job runs here or from here. A schedd's children are shadows and local jobs."""
    family = descendants(master)
    schedds = {each.pid for each in family if each.name == "condor_schedd"}
    return any(
        each.name == "condor_starter"
        or (each.parent in schedds and each.name not in _SCHEDDS_HELPERS)
        for each in family
        if not is_capability_probe(each)
    )


def is_capability_probe(process: Process) -> bool:
    """A daemon runs a starter or a shadow so, to learn what it can do. That is no job."""
    is_condors = process.name in {"condor_starter", "condor_shadow"}
    return is_condors and "-classad" in process.read("cmdline").split("\0")


def is_sharing(master: Process | None, config: Config) -> bool:
    """Whether the master uses a shared port, or if none runs, whether one would."""
    if master is None:
        return is_set_to_share(config)
    address = master_address(config)
    return bool(address.endpoint) if address else find_shared_port(master) is not None


def would_change_sharing(master: Process, config: Config) -> bool:
    """Whether USE_SHARED_PORT differs from what runs. Only a restart changes that safely."""
    return is_sharing(master, config) != is_set_to_share(config)
