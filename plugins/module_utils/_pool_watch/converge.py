"""Installs the watcher, and has a startd publish its summary; or takes both away."""

from __future__ import annotations

import importlib.util
import os

from .._condor.config import Config
from .._condor.dropin import Value
from .._condor.layout import daemon_list, master_config
from .._condor.raw_settings import RawSettings
from .._condor.settings_file import SettingsFile
from .._harm.watch import undone_if_harmful
from .._node.changes import Changes
from .._node.commands import is_installed
from .._node.errors import NodeError
from .._reconfigure import reconfigure_if_due
from . import service
from .interface import Request
from .places import AD

_JOB_LIST, _JOB = "STARTD_CRON_JOBLIST", "POOLNET"
_REASON = "The startd puts the summary of poolnet-watch.service in its ads."
# A job that never ends logs nothing, and with no load it takes no turn from the site's own.
_CRON_JOB = {
    "EXECUTABLE": "/bin/sh",
    "ARGS": f"\"-c 'exec /usr/bin/tail -n +1 -F --pid=$PPID {AD} 2> /dev/null'\"",
    "MODE": "WaitForExit",
    "PERIOD": "300",
    "JOB_LOAD": "0",
}


def converge(request: Request, changes: Changes) -> dict[str, object]:
    config = master_config()
    file = SettingsFile("watch", config, may_be_outranked=[_JOB_LIST])
    is_wanted = request["state"] == "present" and _can_run(changes)
    has_startd = "STARTD" in daemon_list(config) if config else "worker" in request["kinds"]
    values = _settings() if is_wanted and has_startd else {}
    metrics_file = request["metrics_file"] if is_wanted else None
    if metrics_file and not os.path.isdir(os.path.dirname(metrics_file)):
        raise NodeError(
            f"pool_watch_metrics_file: there is no folder {os.path.dirname(metrics_file)} here."
            " Name a file in the textfile folder of the node exporter."
        )
    file.require_possible(values)
    earlier_metrics = service.metrics_file_in_use()
    if is_wanted:
        service.install(request, changes)
        changes.undoing.clear()  # If the startd's part does harm, the watcher is what saw it.
    with undone_if_harmful(changes):
        file.bring_to(values, changes)
        if not changes.check_mode:
            reconfigure_if_due()
    if not is_wanted:
        service.remove(changes)
    if earlier_metrics and str(earlier_metrics) != metrics_file:
        changes.write(earlier_metrics, None)
    if values and config and file.path.exists():
        _note_if_outranked(changes)
    return {}


def _can_run(changes: Changes) -> bool:
    needs = {
        "systemd": is_installed("systemctl"),
        "Python's module sqlite3": importlib.util.find_spec("_sqlite3"),
    }
    missing = [name for name, is_there in needs.items() if not is_there]
    changes.notes += [f"Nobody watches this host, as it lacks {name}." for name in missing]
    return not missing


def _settings() -> dict[str, Value]:
    values = {f"STARTD_CRON_{_JOB}_{name}": value for name, value in _CRON_JOB.items()}
    values[_JOB_LIST] = f"$({_JOB_LIST}) {_JOB}"
    return {name: Value(value, _REASON) for name, value in values.items()}


def _note_if_outranked(changes: Changes) -> None:
    if _JOB not in Config([_JOB_LIST], "STARTD").words(_JOB_LIST):
        source = RawSettings("STARTD").get(_JOB_LIST).source
        changes.notes.append(
            f"The watcher's summary does not reach the collector, as {source}"
            f" replaces {_JOB_LIST}. Add {_JOB} to that list, and run condor_reconfig."
        )
