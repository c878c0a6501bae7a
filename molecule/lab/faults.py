"""Ways to break the lab's pool. Each lasts for a `with` block, and stays inside the containers."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from .podman import shell, wait_for, write

_SETTINGS = "/etc/condor/config.d/95-fault.config"
# A few more than the collector's backlog. Each asks for the collector, and hangs up.
_CROWD = r"""
import socket, struct
def message(body): return struct.pack(">BI", 1, len(body)) + body
request = message(struct.pack(">q", 75) + b"collector\0crowd\0" + struct.pack(">qq", -1, 0))
for _ in range(4150):
    with socket.create_connection(("cm.pool.test", 9618), 10) as link:
        link.sendall(request + message(struct.pack(">q", 60045)))
"""
_CLIENTS = """
cd /home/submitter; rm -f client.*
for n in $(seq {count}); do
    (timeout 100 condor_status -af Name > /dev/null 2>&1 && echo served || echo lost) \
        > client.$n 2> /dev/null < /dev/null &
done
"""


@contextlib.contextmanager
def meanwhile(node: str, fault: str, remedy: str) -> Iterator[None]:
    shell(node, fault)
    try:
        yield
    finally:
        shell(node, remedy)


@contextlib.contextmanager
def configured(node: str, settings: str) -> Iterator[None]:
    write(node, _SETTINGS, settings + "\n")
    with meanwhile(node, "condor_reconfig; sleep 1", f"rm {_SETTINGS}; condor_reconfig; sleep 1"):
        yield


def dropping(node: str, packets: str) -> contextlib.AbstractContextManager[None]:
    """The node drops the packets that an nftables expression matches."""
    chain = "add chain inet fault in { type filter hook input priority -10; }"
    rules = f"nft 'add table inet fault; {chain}; add rule inet fault in {packets} drop'"
    return meanwhile(node, rules, "nft delete table inet fault")


def stopped(node: str, process: str) -> contextlib.AbstractContextManager[None]:
    return meanwhile(node, f"pkill -STOP -x {process}", f"pkill -CONT -x {process}")


@contextlib.contextmanager
def collector_swamped(clients: int) -> Iterator[None]:
    """The collector pauses, its queue fills, and then some real `condor_status` calls arrive."""
    with stopped("cm", "condor_collecto"):
        shell("worker2", "python3 -", stdin=_CROWD)
        shell("submit1", _CLIENTS.format(count=clients), user="submitter")
        yield


def client_outcomes(count: int) -> list[str]:
    def outcomes() -> list[str]:
        return shell("submit1", "cat /home/submitter/client.*").split()

    wait_for("the clients to end", lambda: len(outcomes()) == count)
    return outcomes()
