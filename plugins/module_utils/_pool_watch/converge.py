"""Installs the watcher, and has a startd publish its summary; or takes both away."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from .._condor.layout import daemon_list, master_config
from .._condor.settings_file import ADMISSION, SettingsFile
from .._harm.watch import undone_if_harmful
from .._node.changes import Changes
from .._node.commands import is_installed
from .._node.errors import NodeError
from .._probe.services import failure_of
from .._reconfigure import reconfigure_if_due
from . import cron_job, gate, service
from .interface import Request


def converge(request: Request, changes: Changes) -> dict[str, object]:
    config = master_config()
    file = SettingsFile("watch", config, may_be_outranked=[cron_job.CRON_LIST])
    is_wanted = request["state"] == "present" and _can_run(changes)
    has_startd = "STARTD" in daemon_list(config) if config else "worker" in request["kinds"]
    values = cron_job.settings() if is_wanted and has_startd else {}
    gated = gate.settings(config) if values and request["gate"] else {}
    gate_file = SettingsFile(ADMISSION, config, may_be_outranked=gated)
    metrics_file = request["metrics_file"] if is_wanted else None
    if metrics_file and not os.path.isdir(os.path.dirname(metrics_file)):
        raise NodeError(
            f"pool_watch_metrics_file: there is no folder {os.path.dirname(metrics_file)} here."
            " Name a file in the textfile folder of the node exporter."
        )
    if is_wanted and config:
        gate.require_expressions(request["needs"])
    file.require_possible(values)
    gate_file.require_possible(gated)
    earlier_metrics = service.metrics_file_in_use()
    if is_wanted:
        has_new_needs = service.install(request, changes, has_gate=bool(gated))
        changes.notes += _unmet_needs(request) if has_new_needs else []
        changes.undoing.clear()  # If the startd's part does harm, the watcher is what saw it.
    with undone_if_harmful(changes):
        file.bring_to(values, changes)
        gate_file.bring_to(gated, changes)
        if not changes.check_mode:
            reconfigure_if_due()
    if not is_wanted:
        service.remove(changes)
    if earlier_metrics and str(earlier_metrics) != metrics_file:
        changes.write(earlier_metrics, None)
    if values and config and file.path.exists() and (source := cron_job.list_without()):
        changes.notes.append(f"{cron_job.describe_replacement(source)} {cron_job.ADVICE}")
    if gated and config and gate_file.path.exists() and (why := gate.why_bypassed()):
        changes.notes.append(f"The gate cannot close here, as {why}")
    return {}


def _unmet_needs(request: Request) -> Iterator[str]:
    """So that --check shows a slip in the list before it closes a worker."""
    with ThreadPoolExecutor(len(request["needs"]) or 1) as threads:
        failures = threads.map(failure_of, request["needs"])
    effect = " The gate refuses the jobs that need it." if request["gate"] else ""
    for need, failure in zip(request["needs"], failures):
        if failure:
            yield f"pool_watch_needs: {need['service']} {failure.why}.{effect}"


def _can_run(changes: Changes) -> bool:
    needs = {
        "systemd": is_installed("systemctl"),
        "Python's module sqlite3": importlib.util.find_spec("_sqlite3"),
    }
    missing = [name for name, is_there in needs.items() if not is_there]
    changes.notes += [f"Nobody watches this host, as it lacks {name}." for name in missing]
    return not missing
