"""Run the node's programs."""

from __future__ import annotations

import os
import shutil
import subprocess

from .errors import NodeError

_TIMEOUT = 600
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def _path() -> str:
    return f"{os.environ.get('PATH', SYSTEM_PATH)}:{SYSTEM_PATH}"


def is_installed(program: str) -> bool:
    return shutil.which(program, path=_path()) is not None


def attempt(
    *command: str, stdin: str = "", timeout: float = _TIMEOUT
) -> subprocess.CompletedProcess[str]:
    """Run a command; one that is missing or hangs counts as one that failed."""
    try:
        return subprocess.run(
            command,
            input=stdin,
            env={**os.environ, "PATH": _path(), "LC_ALL": "C", "LANGUAGE": "C"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 127, "", str(error))


def run(*command: str, stdin: str = "", timeout: float = _TIMEOUT) -> str:
    done = attempt(*command, stdin=stdin, timeout=timeout)
    if done.returncode:
        complaint = " ".join((done.stderr or done.stdout).split())[-800:]
        raise NodeError(f"`{' '.join(command[:4])}` failed: {complaint}")
    return done.stdout
