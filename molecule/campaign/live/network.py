"""The router, a switch for each subnet, and the nodes' cables. No node has a default route."""

from __future__ import annotations

import contextlib
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from lab.cables import first_process, lay_cable
from lab.podman import shell, wait_for

from ..plan import Host, Pool

ROUTER = "router"
# Without this, the router would see bursts of 64 kB where a real one sees packets.
_SMALL_PACKETS = "gso_max_segs 1"
_SITE_RULES = """
table ip site {{
    chain forward {{
        type filter hook forward priority 10
        ip daddr {behind_ccb} ct state new drop
    }}
    chain a_name_server_that_never_answers {{
        type filter hook input priority 0
        udp dport 53 drop
    }}
}}
"""


def port_of(host: Host) -> str:
    """The switch's end of its cable."""
    return f"port{host.subnet}-{host.number}"


def uplink_of(host: Host) -> str:
    """The switch's end of the cable to the router."""
    return f"uplink{host.subnet}"


def gateway_of(host: Host) -> str:
    """The router's end of that cable."""
    return f"gateway{host.subnet}"


def build_router(pool: Pool) -> None:
    commands = []
    for host in {host.subnet: host for host in pool.hosts}.values():
        commands += [
            f"link add {_switch_of(host)} up type bridge",
            f"link add {gateway_of(host)} up type veth peer name {uplink_of(host)}",
            f"link set {uplink_of(host)} up master {_switch_of(host)}",
            f"address add {host.gateway}/24 dev {gateway_of(host)}",
        ]
    # These keys are the router's own. A packet meets its rules once, and not on each switch too.
    shell(ROUTER, "sysctl -q net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=0")
    # Otherwise each switch, and each delay, would answer for the gateway's address too.
    shell(ROUTER, "sysctl -q net.ipv4.conf.all.arp_ignore=1")
    shell(ROUTER, "ip -batch -", stdin="\n".join(commands) + "\n")
    behind_ccb = next(host.network for host in pool.hosts if host.is_behind_ccb)
    shell(ROUTER, "nft -f -", stdin=_SITE_RULES.format(behind_ccb=behind_ccb))


def plug_in(host: Host) -> None:
    lay_cable(host.name, ROUTER, port_of(host))
    shell(ROUTER, f"ip link set {port_of(host)} up master {_switch_of(host)}")
    shell(
        host.name,
        f"ip link set eth0 up {_SMALL_PACKETS}; ip address add {host.address}/24 dev eth0\n"
        f"ip route add 10.77.0.0/16 via {host.gateway}",
    )


@contextlib.contextmanager
def delayed(host: Host, port: str, milliseconds: int) -> Iterator[None]:
    """Puts wirefilter between a port and its switch, since not every kernel has netem."""
    near, far, detour = f"a{port}", f"b{port}", f"c{port}"
    with contextlib.ExitStack() as stack:
        hub = Path(stack.enter_context(tempfile.TemporaryDirectory()), "hub")
        stack.enter_context(_beside_router("vde_switch", "--hub", "--tap", near, f"--sock={hub}"))
        wait_for("the hub", (hub / "ctl").exists, 30)
        stack.enter_context(
            _beside_router("wirefilter", "-v", f"{hub}:tap://{far}", "-d", str(milliseconds))
        )
        wait_for("the delay", lambda: shell(ROUTER, f"ip link show {far}", check=False), 30)
        back = f"ip link set {port} master {_switch_of(host)}; ip link delete {detour}"
        stack.callback(shell, ROUTER, back)
        shell(
            ROUTER,
            f"ip link add {detour} up type bridge; ip link set {near} up master {detour}\n"
            f"ip link set {far} up master {_switch_of(host)}; ip link set {port} master {detour}",
        )
        yield


@contextlib.contextmanager
def _beside_router(*command: str) -> Iterator[None]:
    """Runs a program of this machine in the router's network."""
    entering = ("nsenter", f"--target={first_process(ROUTER)}", "--net")
    with subprocess.Popen(
        (*entering, *command),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            yield
        finally:
            process.kill()


def _switch_of(host: Host) -> str:
    return f"switch{host.subnet}"
