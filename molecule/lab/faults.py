"""Ways to break the lab's pool. Each lasts for a `with` block, and stays inside the containers."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from .nodes import wait_until_ready
from .podman import shell, wait_for, write
from .pool import NODES

_SETTINGS = "/etc/condor/config.d/95-fault.config"
_AT_RESTART = "/etc/condor/config.d/96-fault.config"
_SERVERS = {"ip": "10.77.0.10, 10.77.0.11", "ip6": "fd77::10, fd77::11"}
_HANG = """
import ctypes, sys, time
PTRACE_SEIZE, PTRACE_INTERRUPT = 0x4206, 0x4207
for request in (PTRACE_SEIZE, PTRACE_INTERRUPT):
    assert ctypes.CDLL(None).ptrace(request, int(sys.argv[1]), None, None) == 0
time.sleep(300)
"""
# A few more than the collector's backlog. Each asks for that collector, and hangs up.
_CROWD = r"""
import socket, struct, sys
def message(body): return struct.pack(">BI", 1, len(body)) + body
names = (sys.argv[1].partition("sock=")[2] or "collector").encode() + b"\0crowd\0"
request = message(struct.pack(">q", 75) + names + struct.pack(">qq", -1, 0))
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


@contextlib.contextmanager
def restarted(node: str, settings: str = "", fault: str = "", remedy: str = "") -> Iterator[None]:
    """HTCondor is started afresh with these settings, or after a command, and need not come up."""
    restart = "systemctl stop condor; {}\nsystemctl reset-failed condor; systemctl start condor"
    write(node, _AT_RESTART, settings + "\n")
    try:
        shell(node, restart.format(fault or ":") + " || true")
        yield
    finally:
        shell(node, f"rm {_AT_RESTART}; " + restart.format(remedy or ":"))
        wait_until_ready(node)


def withdraw_slot_ads(constraint: str) -> None:
    query = f'MyType = "Query"\nTargetType = "Machine"\nRequirements = {constraint}\n'
    shell("cm", "condor_advertise INVALIDATE_STARTD_ADS", stdin=query)


def hung(node: str, process: str) -> contextlib.AbstractContextManager[None]:
    """It makes no progress, though no signal has stopped it."""
    write(node, "/root/hang.py", _HANG)
    start = f"systemd-run -q --collect --unit=hang python3 /root/hang.py $(pgrep -ox {process})"
    return meanwhile(node, f"{start}; sleep 0.5", "systemctl stop hang || true")


def turned_off(node: str, *daemons: str) -> contextlib.AbstractContextManager[None]:
    off, on = (
        "; ".join(f"{tool} -subsystem {name}" for name in daemons)
        for tool in ("condor_off -fast", "condor_on")
    )
    return meanwhile(node, f"{off}; sleep 2", on)


def dropping(
    node: str, packets: str, verdict: str = "drop"
) -> contextlib.AbstractContextManager[None]:
    """The node drops the packets that an nftables expression matches."""
    chain = "add chain inet fault input { type filter hook input priority -10; }"
    rules = f"nft 'add table inet fault; {chain}; add rule inet fault input {packets} {verdict}'"
    return meanwhile(node, rules, "nft delete table inet fault")


@contextlib.contextmanager
def silent(node: str, port: int) -> Iterator[None]:
    """Nothing passes either way. A port that is only deaf repeats its answers to earlier calls."""
    chain = "add chain inet fault output { type filter hook output priority -10; }"
    with dropping(node, f"tcp dport {port}"):
        shell(node, f"nft '{chain}; add rule inet fault output tcp sport {port} drop'")
        yield


@contextlib.contextmanager
def cut_off(worker: str) -> Iterator[None]:
    """Shadows and starters learn of it at once, and not after six minutes of keepalive."""
    with dropping(worker, 'iif != "lo" tcp dport 9618'):
        shell("submit1", f"ss --kill dst {NODES[worker].ipv4} dport = 9618")
        shell(worker, f"ss --kill dst {NODES['submit1'].ipv4} sport = 9618")
        yield


@contextlib.contextmanager
def unplugged(worker: str) -> Iterator[None]:
    """No packet of the pool passes either way, and nothing tells either end so."""
    pool = " ".join(
        f"{family} {{way}} {{{{ {hosts} }}}} drop;" for family, hosts in _SERVERS.items()
    )
    chains = "".join(
        f"chain {hook} {{ type filter hook {hook} priority -10; {pool.format(way=way)} }};"
        for hook, way in (("input", "saddr"), ("output", "daddr"))
    )
    with meanwhile(worker, f"nft 'table inet fault {{ {chains} }}'", "nft delete table inet fault"):
        yield


def without_ad_file(node: str) -> contextlib.AbstractContextManager[None]:
    """It is deleted over and over, since stock writes it again every five minutes."""
    fault = (
        "ad=$(condor_config_val SHARED_PORT_DAEMON_AD_FILE); rm $ad;"
        ' systemd-run -q --collect --unit=cleaner sh -c "while sleep 0.1; do rm -f $ad; done"'
    )
    return meanwhile(node, fault, "systemctl stop cleaner || true; condor_reconfig; sleep 1")


def stopped(node: str, process: str) -> contextlib.AbstractContextManager[None]:
    return meanwhile(node, f"pkill -STOP -x {process}", f"pkill -CONT -x {process}")


def crowd(worker: str) -> None:
    """Thousands of calls to the collector to which that worker reports."""
    shell(worker, 'python3 - "$(condor_config_val -subsystem STARTD COLLECTOR_HOST)"', stdin=_CROWD)


def crowd_until_accepted(worker: str) -> None:
    crowd(worker)
    waiting = "ss -Htln sport = 9618 | awk '$2 > 0'"
    wait_for("the shared port to take them all", lambda: not shell("cm", waiting))


@contextlib.contextmanager
def collector_swamped(clients: int) -> Iterator[None]:
    """The collector pauses, its queue fills, and then some real `condor_status` calls arrive."""
    with stopped("cm", "condor_collecto"):
        # The crowd calls over IPv6, so on a slow machine clients on IPv4 could overtake it.
        crowd_until_accepted("worker2")
        shell("submit1", _CLIENTS.format(count=clients), user="submitter")
        yield


def client_outcomes(count: int) -> list[str]:
    def outcomes() -> list[str]:
        return shell("submit1", "cat /home/submitter/client.*").split()

    wait_for("the clients to end", lambda: len(outcomes()) == count)
    return outcomes()
