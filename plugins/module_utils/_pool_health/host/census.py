"""Which process holds each socket, and which processes are HTCondor's."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable

from ..._condor.layout import daemon_of
from ..._condor.master import STOCK_PROCESS_NAME
from ..._node.processes import Process, all_processes
from ..._node.sockets import UnixListener
from ..evidence import SHARED_PORT, Daemon, Owner
from ..logs.tally import printable
from .tcp import Connection

NEEDS_ROOT = "Which process holds each socket, and descriptor use: that needs root (-b)."
_OUR_PROCESS_PREFIX = "poolnet-"
_CUT_SHORT = {
    STOCK_PROCESS_NAME: SHARED_PORT,
    "condor_collecto": "collector",
    "condor_negotiat": "negotiator",
}
_ENDPOINT_NAME = re.compile(r"(?:\0[0-9a-f]{64}|.*/daemon_sock)/([\w.-]+)")


class Census:
    def __init__(self, master: Process | None) -> None:
        self._master = master
        self._processes = {process.pid: process for process in all_processes()}
        self._descriptors: dict[int, int] = {}
        self._in_jobs = self._below(lambda each: each.name == "condor_starter")
        self._under_master = self._below(lambda each: each == master)
        self._everyone = [self._identify(process) for process in self._processes.values()]
        self.owners: dict[int, Owner] = {}
        self.running = Counter(each.name for each in self._everyone if each.is_daemon)
        self.is_complete = os.geteuid() == 0
        # The master may keep a copy of the listener that it gave to the shared port daemon.
        for owner in sorted(self._everyone, key=lambda each: (each.name != SHARED_PORT, each.pid)):
            for inode in self._sockets_of(owner):
                self.owners.setdefault(inode, owner)

    def daemons(self) -> list[Daemon]:
        """The master and what it started, without the shadows and starters that come and go."""
        master_pid = self._master.pid if self._master else None
        return [
            Daemon(
                owner.name,
                owner.pid,
                is_stopped=bool(re.search(r"^State:\s+T", process.read("status"), re.MULTILINE)),
                descriptors=self._descriptors.get(owner.pid, 0),
                descriptor_limit=process.number_after("limits", "Max open files") or 0,
            )
            for owner, process in zip(self._everyone, self._processes.values())
            if owner.is_daemon
            and (master_pid in {process.pid, process.parent} or owner.name == SHARED_PORT)
        ]

    def descriptor_limit(self, name: str) -> int:
        """That of a daemon, or 0 if it does not run."""
        return next((each.descriptor_limit for each in self.daemons() if each.name == name), 0)

    def endpoints(self, listeners: list[UnixListener]) -> list[tuple[str, UnixListener]]:
        """The daemon behind each endpoint. A socket's own name holds the cookie."""
        found = []
        for listener in listeners:
            name, owner = _ENDPOINT_NAME.fullmatch(listener.name), self.owners.get(listener.inode)
            if name and (owner is None or owner.is_daemon):
                found.append((owner.name if owner else daemon_of(name[1]), listener))
        return found

    def bypassing(
        self, connections: list[Connection], listeners: list[UnixListener]
    ) -> dict[str, list[int]]:
        """The ports of each daemon that listens by itself and has no endpoint."""
        sharing = {SHARED_PORT, *(name for name, _listener in self.endpoints(listeners))}
        ports: dict[str, set[int]] = {}
        for each in connections:
            owner = self.owners.get(each.inode)
            is_public = each.is_listening and not each.local.is_loopback
            if is_public and owner and owner.is_daemon and owner.name not in sharing:
                ports.setdefault(owner.name, set()).add(each.local.port)
        return {name: sorted(found) for name, found in sorted(ports.items())}

    def _below(self, is_root: Callable[[Process], bool]) -> set[int]:
        """The pids of the descendants. Each is visited once, however deep a job forks."""
        children: dict[int, list[int]] = {}
        for each in self._processes.values():
            children.setdefault(each.parent, []).append(each.pid)
        found: set[int] = set()
        pending = [each.pid for each in self._processes.values() if is_root(each)]
        while pending:
            pids = children.pop(pending.pop(), [])
            found.update(pids)
            pending += pids
        return found

    def _identify(self, process: Process) -> Owner:
        is_job = process.pid in self._in_jobs
        if (process == self._master or process.pid in self._under_master) and not is_job:
            if process.name.startswith(_OUR_PROCESS_PREFIX):
                return Owner(process.pid, SHARED_PORT, is_daemon=True)
            if process.name.startswith("condor_"):
                name = _CUT_SHORT.get(process.name, process.name.removeprefix("condor_"))
                return Owner(process.pid, name, is_daemon=True)
        return Owner(process.pid, printable(process.name), is_job=is_job)

    def _sockets_of(self, owner: Owner) -> list[int]:
        folder = f"/proc/{owner.pid}/fd"
        inodes = []
        try:
            names = os.listdir(folder)
        except OSError as error:
            self.is_complete &= not (owner.is_daemon and isinstance(error, PermissionError))
            return []
        self._descriptors[owner.pid] = len(names)
        for name in names:
            try:
                target = os.readlink(f"{folder}/{name}")
            except OSError as error:
                self.is_complete &= not (owner.is_daemon and isinstance(error, PermissionError))
                continue
            if target.startswith("socket:["):
                inodes.append(int(target[8:-1]))
        return inodes
