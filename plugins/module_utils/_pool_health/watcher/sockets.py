"""What the kernel knows: unanswered calls, callers who wait, and streams that stand still."""

from __future__ import annotations

import contextlib
import time
from typing import NamedTuple

from ..._cedar.sinful import Address
from ..._node.sockets import unix_listeners
from ..host.tcp import SYN_SENT, UNANSWERED, Connection, busy_connections
from .diagnosis import Targets

LASTING = 5  # seconds for which a queue or a stream has stood still
_FULL_BUFFER = 1 << 15
_SYN_RETRIES = 2


class Seen(NamedTuple):
    unanswered: set[Address]
    signs: set[str]


class Sockets:
    def __init__(self) -> None:
        self._since: dict[tuple[str, int, int], float] = {}

    def look(self, targets: Targets) -> Seen:
        busy: list[Connection] = []
        still = set()
        with contextlib.suppress(OSError):  # The diagnosis says so.
            busy = list(busy_connections())
            queues = unix_listeners(targets.listeners)
            still = {("callers wait", each.inode, 0) for each in queues if each.depth}
        listening = {each.local.port for each in busy if each.is_listening}
        unanswered = set()
        for each in busy:
            if each.is_listening:
                if each.unread and each.inode in targets.listeners:
                    still.add(("callers wait", each.inode, 0))
            elif each.is_probing_window:
                still.add(("stream stands still", each.inode, each.unsent))
            elif each.unread >= _FULL_BUFFER:
                still.add(("stream stands still", each.inode, each.unread))
            # A caller may be a stranger or behind a NAT, so only this host's own calls count.
            elif each.local.port not in listening and _is_unanswered(each, targets):
                unanswered.add(each.remote)
        now = time.monotonic()
        self._since = {key: self._since.get(key, now) for key in still}
        return Seen(
            unanswered, {k[0] for k, since in self._since.items() if now - since >= LASTING}
        )


def _is_unanswered(call: Connection, targets: Targets) -> bool:
    if call.retries < (_SYN_RETRIES if call.state == SYN_SENT else UNANSWERED):
        return False
    # A shadow may call as its job's owner. On a worker, such a call is the job's own business.
    is_submit = any(each.name == "schedd" for each in targets.daemons)
    is_condors = call.uid in targets.accounts
    is_pool_port = call.remote.port in targets.ports
    is_the_pools = (is_pool_port and (is_condors or is_submit)) or (is_condors and call.uid != 0)
    return is_the_pools and call.remote.host != call.local.host and not call.remote.is_loopback
