"""What `status` and the modules can learn of a running daemon, from its status file or /proc."""

from __future__ import annotations

import json
import os
import time
from typing import Any

from .shared.counters import KIND_COUNTERS, PORT, Snapshot

Status = dict[str, Any]
FORMAT = 1
REFRESH_INTERVAL = 10
WORKER_NAME = "poolnet-handoff"
_VERSION_OPTION = "poolnet_version="  # the launcher gives it to Python with -X
_STALE_AFTER = 6 * REFRESH_INTERVAL


class StatusError(Exception):
    """There is no current status to give."""


def status_path(ad_file: str) -> str:
    return f"{ad_file}.poolnet"


def serving_status(version: str, address: str, started: float, snapshot: Snapshot) -> Status:
    return {
        **_common("python"),
        "version": version,
        "address": address,
        "started": started,
        "port": snapshot[PORT],
        "kinds": {kind: counts for kind, counts in sorted(snapshot.items()) if kind != PORT},
    }


def stock_status(reason: str) -> Status:
    return {**_common("stock"), "reason": reason}


def _common(implementation: str) -> Status:
    now = time.time()
    return {"format": FORMAT, "implementation": implementation, "pid": os.getpid(), "updated": now}


def read_status(ad_file: str) -> Status:
    """The status of the daemon that runs now. One left behind, or gone stale, is an error."""
    path = status_path(ad_file)
    try:
        with open(path, encoding="utf-8") as file:
            status: Status = json.load(file)
        pid, age = int(status["pid"]), time.time() - status["updated"]
        running, ours = process_exists(pid), status["implementation"] == "python"
    except FileNotFoundError:
        raise StatusError(f"this daemon is not running here: there is no {path}") from None
    except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise StatusError(f"cannot read {path}: {error}") from None
    if not running:
        raise StatusError(f"this daemon is not running: process {pid} has gone")
    if ours and age > _STALE_AFTER:
        raise StatusError(f"process {pid} last wrote {path} {age:.0f} s ago; is the disk full?")
    return status


def running_version(pid: int) -> str | None:
    """The version that serves under supervisor `pid`. This needs no file and no privilege.

    None for stock, for a daemon that has no worker of its own version (yet), and for the first
    release, which tells its version only in the status file.
    """
    version = _version_on_command_line(pid)
    # A worker keeps the command line that the supervisor had when it forked.
    serves = any(
        _read_proc(child, "comm").strip() == WORKER_NAME
        and _version_on_command_line(child) == version
        for child in map(int, _read_proc(pid, f"task/{pid}/children").split())
    )
    return version if serves else None


def _version_on_command_line(pid: int) -> str | None:
    words = _read_proc(pid, "cmdline").split("\0")
    options = (word for word in words if word.startswith(_VERSION_OPTION))
    return next((option.removeprefix(_VERSION_OPTION) for option in options), None)


def _read_proc(pid: int, name: str) -> str:
    try:
        with open(f"/proc/{pid}/{name}", encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def process_exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True


def render_text(status: Status) -> str:
    if status["implementation"] == "stock":
        return f"The stock daemon is serving (pid {status['pid']}): {status['reason']}\n"
    started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(status["started"]))
    rows = [["daemon", *(name.replace("_", " ") for name in KIND_COUNTERS)]]
    rows += [
        [kind, *(f"{round(counts[name], 1):,}" for name in KIND_COUNTERS)]
        for kind, counts in status["kinds"].items()
    ]
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = [
        f"poolnet-shared-port {status['version']}, pid {status['pid']}, since {started}",
        status["address"],
        "",
        *(
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
            for row in rows
        ),
        "",
        ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in status["port"].items()),
    ]
    return "\n".join(lines) + "\n"
