"""Which process holds each socket, and which processes are the pool's.

Only one master and its descendants are: a host may also run HTCondor-CE, or a pilot.
"""

from __future__ import annotations

import contextlib
import os
import pwd
import re
from collections import Counter
from collections.abc import Collection, Iterable

from ..._condor.layout import daemon_of
from ..._condor.master import STOCK_PROCESS_NAME, is_capability_probe
from ..._node.processes import Process, all_processes
from ..._node.sockets import UnixListener
from ..._text import printable
from ..evidence import SHARED_PORT, Daemon, Owner
from ..findings import Unchecked
from .tcp import Connection

NEEDS_ROOT = Unchecked(
    "Which process holds each socket, and descriptor use", "that needs root (-b)."
)
_OUR_PROCESS_PREFIX = "poolnet-"
_SCHEDULER_JOBS = ("condor_dagman", "condor_scheduni")
# The kernel keeps 15 characters of a name, and only root may look up the rest.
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
        self._under_master = self._below([master.pid] if master else [])
        self._accounts = _accounts_of(master)
        self._in_jobs = self._find_jobs()
        self._everyone = [self._identify(process) for process in self._processes.values()]
        self.owners: dict[int, Owner] = {}
        self.running = Counter(each.name for each in self._everyone if each.is_daemon)
        self.is_complete = os.geteuid() == 0
        for owner in sorted(self._everyone, key=_precedence):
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
                age=process.age(),
            )
            for owner, process in zip(self._everyone, self._processes.values())
            if owner.is_daemon
            and (master_pid in {process.pid, process.parent} or owner.name == SHARED_PORT)
        ]

    def descriptor_limit(self, name: str) -> int:
        """That of a daemon, or 0 if it does not run."""
        return next((each.descriptor_limit for each in self.daemons() if each.name == name), 0)

    def endpoints(
        self, listeners: list[UnixListener], own_names: Collection[str] = ()
    ) -> list[tuple[str, UnixListener]]:
        """The daemon behind each endpoint. A socket's name holds the cookie, so keep it private.

        Without root the holders are unknown, and only the sockets in `own_names` count.
        """
        found = []
        for listener in listeners:
            name, owner = _ENDPOINT_NAME.fullmatch(listener.name), self.owners.get(listener.inode)
            if name and (owner or listener.name[1:] in own_names) and not self.is_foreign(listener):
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

    def is_foreign(self, listener: UnixListener) -> bool:
        """Whether something other than a daemon listens there. Any user may use the cookie."""
        owner = self.owners.get(listener.inode)
        return not owner.is_daemon if owner else listener.uid not in {None, *self._accounts}

    def _find_jobs(self) -> set[int]:
        ours = [self._processes[pid] for pid in self._under_master]
        starters = [each for each in ours if each.name == "condor_starter"]
        of_the_schedd = {each.pid for each in ours if each.name.startswith(_SCHEDULER_JOBS)}
        return self._below({each.pid for each in starters} | of_the_schedd) | of_the_schedd

    def _below(self, roots: Iterable[int]) -> set[int]:
        """The pids of the descendants. Each is visited once, however deep a job forks."""
        children: dict[int, list[int]] = {}
        for each in self._processes.values():
            children.setdefault(each.parent, []).append(each.pid)
        found: set[int] = set()
        pending = list(roots)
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
            if process.name.startswith("condor_") and not is_capability_probe(process):
                name = _CUT_SHORT.get(process.name) or process.full_name().removeprefix("condor_")
                return Owner(process.pid, name, is_daemon=True)
        return Owner(process.pid, printable(process.full_name()), is_job=is_job)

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


def _precedence(owner: Owner) -> tuple[bool, bool, int]:
    """Of the processes that hold one socket, the shared port daemon owns it, or else a daemon."""
    return not owner.is_daemon, owner.name != SHARED_PORT, owner.pid


def _accounts_of(master: Process | None) -> set[int]:
    """Root's, condor's, and whichever the master runs as."""
    found = re.search(r"^Uid:(.*)", master.read("status") if master else "", re.MULTILINE)
    accounts = {0, *map(int, found[1].split() if found else ())}
    with contextlib.suppress(KeyError):
        accounts.add(pwd.getpwnam("condor").pw_uid)
    return accounts
