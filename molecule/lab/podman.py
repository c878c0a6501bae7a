"""The few podman calls that the lab needs."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

# crun refuses hosts with hybrid cgroups.
PODMAN = ("podman", "--runtime", "runc")
# Labs with different names can run side by side.
NAME = os.environ.get("POOLNET_LAB_NAME", "").strip() or "lab"
PREFIX = f"poolnet-{NAME}"
_ids: dict[str, str] = {}


class LabError(Exception):
    """The lab could not do what was asked."""


def podman(*arguments: str, stdin: str = "", check: bool = True) -> str:
    return _run((*PODMAN, *arguments), stdin, check=check)


def _run(command: Sequence[str], stdin: str, *, check: bool) -> str:
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, timeout=600, check=False
    )
    if check and done.returncode:
        raise LabError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def inside(node: str) -> tuple[str, ...]:
    """Starts a command there. `podman exec` takes several times as long, and locks other labs."""
    if not Path("/run/runc", _ids.get(node) or "none").exists():
        _ids[node] = podman("inspect", "--format={{.Id}}", container(node), check=False)
    return ("runc", "exec", _ids[node] or container(node))


def container(node: str) -> str:
    return f"{PREFIX}-{node}"


def shell(
    node: str, script: str, *, user: str = "root", stdin: str = "", check: bool = True
) -> str:
    """Run a script inside a node, so that its traffic starts in the lab's own network."""
    account = (
        "env",
        f"HOME=/home/{user}",
        "setpriv",
        "--init-groups",
        "--reuid",
        user,
        "--regid",
        user,
    )
    command = (*inside(node), *(() if user == "root" else account), "sh", "-ec", script)
    return _run(command, stdin, check=check)


def write(node: str, path: str, text: str, mode: str = "644") -> None:
    shell(node, f"cat | install -D -m {mode} /dev/stdin {path}", stdin=text)


def wait_for(what: str, ready: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not ready():
        if time.monotonic() > deadline:
            raise LabError(f"waited {seconds:g} s for {what}")
        time.sleep(0.5)
