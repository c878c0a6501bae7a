"""The node's processes, from /proc."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Process(NamedTuple):
    pid: int
    parent: int
    name: str  # the kernel keeps 15 characters

    def full_name(self) -> str:
        """That of its program, where the kernel's is the start of it and we may look."""
        with contextlib.suppress(OSError):
            program = os.readlink(f"/proc/{self.pid}/exe").removesuffix(" (deleted)")
            if (name := os.path.basename(program))[:15] == self.name:
                return name
        return self.name

    def read(self, file: str) -> str:
        try:
            return Path(f"/proc/{self.pid}/{file}").read_text("utf-8", "replace")
        except OSError:
            return ""

    def number_after(self, file: str, label: str) -> int | None:
        found = re.search(rf"^{label}\s+([0-9]+)", self.read(file), re.MULTILINE)
        return int(found[1]) if found else None

    def age(self) -> float:
        """In seconds, whatever has been done to the clock."""
        fields = self.read("stat").rpartition(") ")[2].split()
        started = int(fields[19]) / os.sysconf("SC_CLK_TCK") if fields else 0
        return time.clock_gettime(time.CLOCK_BOOTTIME) - started

    def shares_our_namespaces(self) -> bool:
        """False for a process in a container on this host."""
        try:
            return all(
                os.readlink(f"/proc/{self.pid}/ns/{kind}") == os.readlink(f"/proc/self/ns/{kind}")
                for kind in ("net", "pid")
            )
        except OSError:
            return True

    def open_files(self) -> list[str]:
        """As far as we may see them."""
        files = []
        with contextlib.suppress(OSError):
            for entry in Path(f"/proc/{self.pid}/fd").iterdir():
                with contextlib.suppress(OSError):
                    files.append(os.readlink(entry))
        return files

    def sockets(self) -> set[int]:
        """Their inodes."""
        return {int(file[8:-1]) for file in self.open_files() if file.startswith("socket:[")}

    def send(self, number: signal.Signals) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, number)

    def is_alive(self) -> bool:
        return find_process(self.pid) is not None


def find_process(pid: int) -> Process | None:
    head, _bracket, tail = Process(pid, 0, "").read("stat").rpartition(") ")
    if not head or tail.startswith("Z"):
        return None
    return Process(pid, int(tail.split()[1]), head.partition("(")[2])


def all_processes() -> list[Process]:
    pids = (int(name) for name in os.listdir("/proc") if name.isdecimal())
    return [process for process in map(find_process, pids) if process]


def descendants(ancestor: Process) -> list[Process]:
    children: dict[int, list[Process]] = {}
    for process in all_processes():
        children.setdefault(process.parent, []).append(process)
    family = [ancestor]
    for member in family:
        family += children.pop(member.pid, [])
    return family[1:]


def wait_until(done: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def wait_for_a_lull() -> None:
    """Until no process has started for a tenth of a second, or for three seconds at most."""
    newest = [""]

    def is_quiet() -> bool:
        newest.append(Path("/proc/loadavg").read_text("ascii").split()[-1])
        return newest[-1] == newest[-2]

    wait_until(is_quiet, 3)
