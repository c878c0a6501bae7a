"""Restarts HTCondor on a node without jobs, to bring pending settings into force."""

from __future__ import annotations

from .._condor.config import Config, ConfigError
from .._condor.layout import (
    configured_port,
    fronts_collector,
    is_set_to_share,
    master_config,
    port_in_use,
)
from .._condor.master_report import ask_master, true_address
from .._condor.our_files import RECONFIGURE_DUE
from .._condor.waiting_edits import require_no_waiting_edits
from .._node.changes import Changes, store
from .._node.commands import run
from .._node.errors import NodeError
from .._node.processes import Process, wait_until
from .._probe.local import outside_targets, running_targets
from .._probe.prober import ANSWERED, probe
from .._text import name_a_few
from .port_move import require_free, require_pool_to_follow


def restart_condor(master: Process, patience: int, changes: Changes) -> bool:
    """Return whether the port has moved.

    Call this only on a node without jobs: even a peaceful restart ends a schedd's local ones.
    """
    config = master_config()
    if config is None:
        return False
    require_no_waiting_edits()
    new = configured_port(config) if is_set_to_share(config) else 0
    old = port_in_use(config) if new else 0
    if new and new != old:
        require_free(new, master)
        if fronts_collector(config) and (silent := require_pool_to_follow(config, old, new)):
            changes.notes.append(
                f"Not checked: whether COLLECTOR_HOST names port {new} on {name_a_few(silent, 10)}."
            )
    changes.record("restart", "HTCondor")
    if changes.check_mode:
        return False
    before = _master_instance(config)
    # Peaceful, for a job that starts at this very moment.
    run("condor_restart", "-peaceful", "-master", "-addr", true_address(config), timeout=60)
    if not wait_until(lambda: _is_back(before), patience):
        raise NodeError(
            f"HTCondor was asked to restart and is not back after {patience} s. If a job has just"
            " started here, it restarts when that ends. Its MasterLog shows whether it refused the"
            " command, which needs ADMINISTRATOR access."
        )
    store(RECONFIGURE_DUE, None)
    return new != old


def _is_back(before: str) -> bool:
    try:
        config = master_config()
    except ConfigError:
        return False
    if config is None or _master_instance(config) in {before, ""}:
        return False
    report = ask_master(config)
    # A daemon is in Startup until it has reported to the master; HAD holds some.
    return report is not None and set(report.states.values()) <= {"Alive", "Hold"}


def _master_instance(config: Config) -> str:
    """The master's instance id, once all of its daemons answer."""
    results = probe(running_targets(config) + outside_targets(config), 2)
    if any(result.outcome != ANSWERED for result in results):
        return ""
    return next((each.instance for each in results if each.target.daemon == "master"), "")
