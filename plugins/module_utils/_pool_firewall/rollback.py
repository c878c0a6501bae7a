"""A timer on the node that undoes a change of rules unless the controller confirms it."""

from __future__ import annotations

import os
import time
from pathlib import Path

from .._node.changes import RUN_FOLDER, store
from .._node.commands import SYSTEM_PATH, attempt, run
from .._node.lock import LOCK

_PREFIX = "poolnet-rollback-"
_USUAL_CONFIRMATION = 20


def arm(script: str, seconds: int) -> str:
    """Start the timer, and return the name by which to confirm."""
    name = f"{_PREFIX}{os.urandom(4).hex()}"
    path = _path(name)
    store(path, f"PATH={SYSTEM_PATH}\n{script}", 0o600)
    undo = f"[ ! -e {path} ] || sh {path}; rm -f {path}; rmdir {RUN_FOLDER} 2> /dev/null || true"
    run(
        *("systemd-run", f"--unit={name}", "--collect", f"--on-active={seconds}"),
        *("--timer-property=AccuracySec=1s", "--description=Undo unconfirmed firewall rules"),
        *("flock", LOCK, "sh", "-c", undo),
    )
    return name


def restart(name: str, script: str, seconds: int) -> str:
    """Give the controller its full time, however long the rules took to load."""
    fresh = arm(script, seconds)
    disarm(name)
    return fresh


def is_fresh(name: str) -> bool:
    """Whether the run that started it may still be about to confirm."""
    return 0 <= time.time() - _path(name).stat().st_mtime < _USUAL_CONFIRMATION


def is_armed(name: str) -> bool:
    return name in armed()


def armed() -> list[str]:
    return [path.name for path in RUN_FOLDER.glob(f"{_PREFIX}*")]


def disarm(name: str) -> None:
    store(_path(name), None)
    attempt("systemctl", "stop", f"{name}.timer")


def roll_back_now(name: str) -> None:
    attempt("sh", str(_path(name)))
    disarm(name)


def _path(name: str) -> Path:
    return RUN_FOLDER / name
