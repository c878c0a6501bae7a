"""The few podman calls that the lab needs."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

# crun refuses hosts with hybrid cgroups.
PODMAN = ("podman", "--runtime", "runc")
# Labs with different names can run side by side.
NAME = os.environ.get("POOLNET_LAB_NAME", "").strip() or "lab"
PREFIX = f"poolnet-{NAME}"
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_known: dict[str, tuple[str, str]] = {}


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
    return ("runc", "exec", _running(node)[0] or container(node))


def entering(node: str) -> tuple[str, ...]:
    """The same for a twentieth of the CPU, but good only now, as it names a process."""
    pid = _running(node)[1]
    found = re.search(r"CapBnd:\s+(\w+)", _of_process(pid, "status"))
    if not found:
        return inside(node)
    kept = "".join(f",+cap_{bit}" for bit in range(64) if int(found[1], 16) >> bit & 1)
    return (
        *("nsenter", f"--target={pid}", "--mount", "--uts", "--ipc", "--net", "--pid"),
        *("env", "--ignore-environment", f"PATH={_PATH}", "HOME=/root"),
        *("setpriv", f"--bounding-set=-all{kept}"),
    )


def _running(node: str) -> tuple[str, str]:
    """The container's id and its first process. That process is seen to be in it at each use."""

    def is_current() -> bool:
        return bool(known[0]) and known[0] in _of_process(known[1], "cgroup")

    known = _known.get(node, ("", ""))
    if not is_current():
        shown = podman("inspect", "--format={{.Id}} {{.State.Pid}}", container(node), check=False)
        known = _known[node] = shown.partition(" ")[::2]
    return known if is_current() else (known[0], "")


def _of_process(pid: str, name: str) -> str:
    with contextlib.suppress(OSError):
        return Path("/proc", pid or "none", name).read_text()
    return ""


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
    command = (*entering(node), *(() if user == "root" else account), "sh", "-ec", script)
    return _run(command, stdin, check=check)


def write(node: str, path: str, text: str, mode: str = "644") -> None:
    shell(node, f"cat | install -D -m {mode} /dev/stdin {path}", stdin=text)


def wait_for(what: str, ready: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not ready():
        if time.monotonic() > deadline:
            raise LabError(f"waited {seconds:g} s for {what}")
        time.sleep(0.5)
