"""The running condor_master and its children."""

from __future__ import annotations

import contextlib
import pwd
import re
import signal
import time

from .._node.changes import RUN_FOLDER, store
from .._node.commands import attempt
from .._node.processes import Process, all_processes, wait_until
from .._probe.local import local_targets
from .._probe.prober import ANSWERED, probe
from .config import Config
from .layout import advertised_address, master_address, master_config

# There from before a setting is written until the master has read it, so that a run that is
# interrupted in between is finished by the next.
RECONFIGURE_DUE = RUN_FOLDER / "reconfigure-due"
OUR_PROGRAM_NAME = "poolnet-shared-port"
STOCK_PROCESS_NAME = "condor_shared_p"
_BLIND_WAIT = 2
_TOOL_TIMEOUT = 20


def find_master() -> Process | None:
    """The node's own master: not a pilot job's, a user's or a container's."""
    owners = {0}
    with contextlib.suppress(KeyError):
        owners.add(pwd.getpwnam("condor").pw_uid)
    processes = {process.pid: process for process in all_processes()}

    def is_under_condor(process: Process) -> bool:
        parent = processes.get(process.parent)
        return parent is not None and (parent.name.startswith("condor_") or is_under_condor(parent))

    return next(
        (
            process
            for process in processes.values()
            if process.name == "condor_master"
            and process.number_after("status", "Uid:") in owners
            and process.shares_our_namespaces()
            and not is_under_condor(process)
        ),
        None,
    )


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


def daemon_states() -> dict[str, str]:
    """What the master says of each daemon, such as Alive or Hold. Empty if it cannot be asked."""
    answer = attempt("condor_who", "-quick", timeout=_TOOL_TIMEOUT).stdout
    names = re.findall(r"^(\w+)_PID = ", answer, re.MULTILINE)
    values = dict(re.findall(r'^(\w+) = "(.*)"$', answer, re.MULTILINE))
    return {name: values[name] for name in names if name in values}


def refresh_master_address(config: Config) -> bool:
    """Have the master reread its own address, by telling it to start all of its daemons.

    It forgets the address whenever it restarts the shared port daemon, stock too, and for up to
    six minutes no tool can reach it. Call this only when no daemon is held, for it would start.
    """
    shared, own = advertised_address(config), master_address(config)
    if shared is None or own is None:
        return False
    address = str(shared.with_parameters(sock=own.endpoint))
    attempt("condor_on", "-addr", address, timeout=_TOOL_TIMEOUT)
    return wait_until(lambda: "addrs" in (master_address(config) or own).parameters, 5)


def reconfigure(master: Process) -> None:
    """Have the master and its daemons reread their settings, and wait until the master has."""
    # A master that cannot parse its settings exits, and its jobs with it: this raises first.
    config = master_config()
    if config is None or would_change_sharing(master, config):
        return
    master.send(signal.SIGHUP)
    # It has one thread, and takes signals between commands: a second answer comes after the signal.
    targets = [target for target in local_targets(config) if target.daemon == "master"][:1]
    if not targets or any(probe(targets, 10)[0].outcome != ANSWERED for _round in range(2)):
        time.sleep(_BLIND_WAIT)
    store(RECONFIGURE_DUE, None)


def reconfigure_if_due() -> None:
    if not RECONFIGURE_DUE.exists():
        return
    if master := find_master():
        reconfigure(master)
    else:
        store(RECONFIGURE_DUE, None)


def would_change_sharing(master: Process, config: Config) -> bool:
    """Whether USE_SHARED_PORT differs from what runs. Only a restart changes that safely."""
    address = master_address(config)
    sharing = bool(address.endpoint) if address else find_shared_port(master) is not None
    return sharing != config.boolean("USE_SHARED_PORT", default=True)
