"""Reads this host's own logs, wherever its settings send them."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from ..._condor.config import Config
from ..._condor.layout import CORE_DAEMONS
from ..._condor.syslog import NO_LINE, SYSLOG_SETTINGS, Syslog, goes_to_syslog, senders_of
from ..._node.changes import stat_of_file
from .folder import Reading, read_logs
from .messages import find_messages, line_pattern
from .stamps import Clock
from .tally import Tally

_LOGS = {name.lower(): f"{name}_LOG" for name in (*CORE_DAEMONS, "SHARED_PORT", "SHADOW")}
LOG_SETTINGS = (*SYSLOG_SETTINGS, *_LOGS.values())


def uses_syslog(config: Config) -> bool:
    return any(goes_to_syslog(config, each) for each in _LOGS.values())


def read_own_logs(
    config: Config, running: Collection[str], clock: Clock, cutoff: float | None
) -> Reading:
    """The config has LOG_SETTINGS. The log of a daemon that runs has to be there."""
    in_files = {name: each for name, each in _LOGS.items() if not goes_to_syslog(config, each)}
    paths = {name: Path(path) for name, each in in_files.items() if (path := config.text(each))}
    logs = [p for name, p in paths.items() if name in running or (name == "shadow" and p.is_file())]
    folder = Path(config.text("LOG", "/dev/null"))
    if not uses_syslog(config):
        return read_logs(folder, clock, cutoff, logs)
    files = read_logs(folder, clock, cutoff, logs, may_be_empty=True)
    logged, tally = Syslog(senders_of(config)).read(cutoff or 0), Tally(clock)
    for log, text in logged.texts.items():
        tally.add_file(log, find_messages(text, line_pattern(None)))
    # Only a daemon that runs is sure to have logged something.
    is_expected = any(name in _LOGS and name not in in_files for name in running)
    if logged.gap and (is_expected or logged.gap != NO_LINE):
        files.unchecked.append(f"they go to syslog, and {logged.gap}.")
    return Reading(files.bursts + tally.bursts, files.unchecked)


def last_logged(config: Config, daemon: str) -> float:
    """When the daemon last wrote to its log, or 0."""
    if goes_to_syslog(config, _LOGS[daemon]):
        return Syslog(senders_of(config), daemon).read(0, most=0).newest / 1e6
    status = stat_of_file(Path(config.text(_LOGS[daemon])))
    return status.st_mtime if status else 0
