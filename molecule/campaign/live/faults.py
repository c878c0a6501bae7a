"""Causes a fault for the length of a block.

A path's faults are in the router, where the product cannot read the rule that causes them.
"""

from __future__ import annotations

import contextlib
import ipaddress
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from lab.faults import meanwhile
from lab.podman import shell, wait_for

from ..plan import Act, Pool
from . import network
from .network import ROUTER
from .nodes import FOLDERS, WEB_SERVER, hosts_file

Fault = AbstractContextManager[None]
_VERDICTS = {
    "drop": "drop",
    "reject": "reject with icmp admin-prohibited",
    "reset": "meta l4proto tcp reject with tcp reset",
    "loss": "numgen random mod 100 < {amount} drop",
    "rate": "limit rate over {amount} kbytes/second drop",
    "size": "meta length > {amount} drop",
}
_OPENING = "tcp flags & (syn | ack) == syn"


def cause(act: Act, pool: Pool) -> Fault:
    return (_filtered if act.what in _VERDICTS else _OTHERS[act.what])(act, pool)


def rules(act: Act, pool: Pool) -> str:
    """The body of the router's chain for this fault."""
    here = _addresses(act, pool)
    there = pool.host(act.peer).address if act.peer else "10.77.0.0/16"
    ways = {"in": f"ip saddr {there} ip daddr {here}", "out": f"ip saddr {here} ip daddr {there}"}
    # A flow that opens during the fault gets this mark, so one without it is older.
    mark = act.start + 1
    flows = {"all": "", "new": _OPENING, "established": f"meta l4proto tcp ct mark != {mark}"}
    marking = [f"{way} {_OPENING} ct mark set {mark}" for way in ways.values()]
    verdict = _VERDICTS[act.what].format(amount=act.amount)
    chosen = [match for way, match in ways.items() if act.way in (way, "both")]
    lines = [f"{match} {flows[act.flows]} {verdict}" for match in chosen]
    return "\n".join(marking + lines if act.flows == "established" else lines)


def _addresses(act: Act, pool: Pool) -> str:
    host = pool.host(act.hosts[0])
    return host.network if act.scope == "rack" else host.address


def _port(act: Act, pool: Pool) -> str:
    return (network.uplink_of if act.scope == "rack" else network.port_of)(pool.host(act.hosts[0]))


def _filtered(act: Act, pool: Pool) -> Fault:
    table = f"table ip fault_{act.hosts[0]}_{act.start}"
    chain = f"chain forward {{\ntype filter hook forward priority 0\n{rules(act, pool)}\n}}"
    return meanwhile(ROUTER, f"nft '{table} {{\n{chain}\n}}'", f"nft delete {table}")


def _route(act: Act, pool: Pool) -> Fault:
    if act.peer:
        node, routes = act.hosts[0], [f"unreachable {pool.host(act.peer).address}"]
    else:  # The two halves of a subnet are more exact than the router's own route to it.
        halves = ipaddress.ip_network(_addresses(act, pool)).subnets()
        node, routes = ROUTER, [f"blackhole {half}" for half in halves]
    add, delete = ("; ".join(f"ip route {how} {r}" for r in routes) for how in ("add", "delete"))
    return meanwhile(node, add, delete)


def _neighbour(act: Act, pool: Pool) -> Fault:
    host = pool.host(act.hosts[0])
    node, entry = host.name, f"{host.gateway} dev eth0"
    if act.part == "router":
        node, entry = ROUTER, f"{host.address} dev {network.gateway_of(host)}"
    wrong = f"ip neighbour replace {entry} lladdr 02:00:00:00:00:01 nud permanent"
    return meanwhile(node, wrong, f"ip neighbour delete {entry}")


def _unplug(act: Act, pool: Pool) -> Fault:
    port = _port(act, pool)
    return meanwhile(ROUTER, f"ip link set {port} down", f"ip link set {port} up")


def _delay(act: Act, pool: Pool) -> Fault:
    return network.delayed(pool.host(act.hosts[0]), _port(act, pool), act.amount)


def _names_gone(act: Act, pool: Pool) -> Fault:
    own, every = hosts_file((pool.host(act.hosts[0]),)), hosts_file(pool.hosts)
    return meanwhile(act.hosts[0], f"echo '{own}' > /etc/hosts", f"echo '{every}' > /etc/hosts")


def _names_slow(act: Act, pool: Pool) -> Fault:
    """Each lookup first waits for the router, which does not answer."""
    script = (
        "echo nameserver {} > /etc/resolv.conf; sed -i 's/^hosts:.*/hosts: {}/' /etc/nsswitch.conf"
    )
    slow = script.format(pool.host(act.hosts[0]).gateway, "dns files")
    return meanwhile(act.hosts[0], slow, script.format("127.0.0.1", "files"))


def _daemon(act: Act) -> str:
    """Its process id, if it runs."""
    name = f"condor_{act.part}"[:15]
    script = f"pgrep -x -P $(systemctl show -P MainPID condor) {name}"
    return shell(act.hosts[0], script, check=False)


@contextlib.contextmanager
def _killed(act: Act, _pool: Pool) -> Iterator[None]:
    shell(act.hosts[0], f"kill -KILL {_daemon(act)}")
    yield
    wait_for(f"the {act.part} to come back", lambda: _daemon(act), 300)


def _stopped(act: Act, _pool: Pool) -> Fault:
    pid = _daemon(act)
    return meanwhile(act.hosts[0], f"kill -STOP {pid}", f"kill -CONT {pid}")


def _starter_exits(act: Act, _pool: Pool) -> Fault:
    starter = "/usr/sbin/condor_starter"
    return meanwhile(act.hosts[0], f"mount --bind /bin/false {starter}", f"umount -l {starter}")


def _disk_full(act: Act, _pool: Pool) -> Fault:
    """The writer goes on, so it also takes whatever room a job gives back."""
    filler = f"{FOLDERS[act.part]}/.filler"
    fill = f"cat /dev/zero >> {filler} 2> /dev/null"
    keep_full = (
        f"systemd-run --quiet --collect --unit=filler sh -c 'while sleep 1; do {fill}; done'"
    )
    mend = f"systemctl stop filler; rm {filler}; systemctl start condor"
    return meanwhile(act.hosts[0], f"{fill} || {keep_full}", mend)


def _service_down(act: Act, _pool: Pool) -> Fault:
    return meanwhile(act.hosts[0], "systemctl stop web", WEB_SERVER)


_OTHERS: dict[str, Callable[[Act, Pool], Fault]] = {
    "route": _route,
    "neighbour": _neighbour,
    "unplug": _unplug,
    "delay": _delay,
    "names_gone": _names_gone,
    "names_slow": _names_slow,
    "killed": _killed,
    "stopped": _stopped,
    "starter_exits": _starter_exits,
    "disk_full": _disk_full,
    "service_down": _service_down,
}
