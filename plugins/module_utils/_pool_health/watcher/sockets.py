"""Sorts the kernel's sockets: whom HTCondor talks to, what it is sending, and who has to wait."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Collection
from typing import NamedTuple

from ..._cedar.sinful import Address
from ..._node.sockets import unix_listeners
from ..host.tcp import Connection, InUse, sockets_in_use
from .targets import Targets

LASTING = 5  # seconds for which a queue or a stream has stood still
_FULL_BUFFER = 1 << 15


class Seen(NamedTuple):
    peers: set[Address]  # that HTCondor has called, and the servers that have called here
    sending: list[Connection]  # to those, and to the workers of this host's jobs
    signs: set[str]  # that call for a diagnosis


class Sockets:
    def __init__(self, servers: Collection[Address]) -> None:
        self._servers = servers
        self._since: dict[tuple[str, int, int], float] = {}

    def look(self, targets: Targets, workers: Collection[str]) -> Seen:
        """`workers` has the addresses at which this host's jobs run."""
        found, still = InUse([], set()), set()
        with contextlib.suppress(OSError):  # The diagnosis says so.
            found, queues = sockets_in_use(), unix_listeners(targets.listeners)
            still = {("callers wait", each.inode, 0) for each in queues if each.depth}
        # A caller may be a stranger, so it is never called back unless the inventory names it.
        callers = {far_end.host for far_end, account in found.peers if account in targets.accounts}
        peers = {each for each in self._servers if each.host in callers}
        peers |= {end for end, uid in found.peers if _is_condors_call(end, uid, targets, workers)}
        called = {*peers, *self._servers}
        hosts = {each.host for each in called}
        sending = []
        for each in found.busy:
            if each.is_listening:
                if each.unread and each.inode in targets.listeners:
                    still.add(("callers wait", each.inode, 0))
            elif each.is_probing_window:
                still.add(("stream stands still", each.inode, each.unsent))
            elif each.unread >= _FULL_BUFFER:
                still.add(("stream stands still", each.inode, each.unread))
            elif each.unsent:
                is_known = each.remote.host in hosts or each.remote.host in workers
                if each.remote in called or (is_known and each.local.port in targets.ports):
                    sending.append(each)
        now = time.monotonic()
        self._since = {key: self._since.get(key, now) for key in still}
        signs = {key[0] for key, since in self._since.items() if now - since >= LASTING}
        return Seen(peers, sending, signs)


def _is_condors_call(
    far_end: Address, account: int, targets: Targets, workers: Collection[str]
) -> bool:
    """A shadow calls as its job's owner. Root's other calls, and any job's, are left out."""
    if not far_end.port or far_end.is_loopback or far_end.host in targets.own_hosts:
        return False
    if far_end.port in targets.ports:
        return account in targets.accounts or far_end.host in workers
    return account != 0 and account in targets.accounts
