"""The few podman calls that the lab needs."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Callable

# crun refuses hosts with hybrid cgroups.
PODMAN = ("podman", "--runtime", "runc")
# Labs with different names, each in a clone of its own, can run side by side.
PREFIX = f"poolnet-{os.environ.get('POOLNET_LAB_NAME', '').strip() or 'lab'}"


class LabError(Exception):
    """The lab could not do what was asked."""


def podman(*arguments: str, stdin: str = "", check: bool = True) -> str:
    done = subprocess.run(
        [*PODMAN, *arguments], input=stdin, capture_output=True, text=True, timeout=600, check=False
    )
    if check and done.returncode:
        raise LabError(f"podman {' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def container(node: str) -> str:
    return f"{PREFIX}-{node}"


def shell(
    node: str, script: str, *, user: str = "root", stdin: str = "", check: bool = True
) -> str:
    """Run a script inside a node, so that its traffic starts in the lab's own network."""
    command = ("exec", "-i", "--user", user, container(node), "sh", "-ec", script)
    return podman(*command, stdin=stdin, check=check)


def write(node: str, path: str, text: str, mode: str = "644") -> None:
    shell(node, f"cat | install -D -m {mode} /dev/stdin {path}", stdin=text)


def wait_for(what: str, ready: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not ready():
        if time.monotonic() > deadline:
            raise LabError(f"waited {seconds:g} s for {what}")
        time.sleep(0.5)
