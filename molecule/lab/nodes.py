"""What a node of the lab is running, and what has changed on it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from .podman import shell, wait_for
from .pool import POOL, Node

_SNAPSHOT = r"""
find /etc /usr/local /var/lib/poolnet /run/poolnet \( -type f -o -type l \) 2> /dev/null |
    grep -v -e '^/etc/sysctl.d/99-htcondor.conf' -e '^/etc/firewalld/zones/' -e '^/etc/mtab' \
        -e '^/etc/condor/.*\.\(pem\|crt\|key\)$' -e '^/etc/condor/known_hosts' \
        -e '^/etc/krb5.keytab' -e '^/etc/hosts' -e '^/etc/resolv.conf' |
    sort | xargs cksum 2> /dev/null
find /etc /usr/local /var/lib /run -name '*poolnet*' 2> /dev/null
PATH=$PATH:/root nft --stateless list ruleset | sed '/^table inet poolnet_callers/,/^}/{/accept/!d}'
sysctl net.core.somaxconn net.ipv4.tcp_max_syn_backlog net.ipv4.ip_local_port_range \
    net.ipv4.ip_local_reserved_ports net.ipv4.tcp_keepalive_time
"""
_KINDS = {"poolnet-port": "python", "condor_shared_p": "stock"}


class Serving(NamedTuple):
    kind: str | None
    pid: int


def snapshot(pool: Iterable[Node] = POOL) -> set[tuple[str, str]]:
    """All that the collection could change on each node, as a set of (node, line)."""
    return {
        (node.name, line)
        for node in pool
        for line in shell(node.name, f"set +e; {_SNAPSHOT}", check=False).splitlines()
    }


def serving(node: str, unit: str = "condor") -> Serving:
    """The shared port daemon under a unit's master."""
    children = f"ps -o pid=,comm= --ppid $(systemctl show -P MainPID {unit})"
    rows = map(str.split, shell(node, children, check=False).splitlines())
    found = (Serving(_KINDS[name], int(pid)) for pid, name, *_rest in rows if name in _KINDS)
    return next(found, Serving(None, 0))


def is_master_reachable(node: str) -> bool:
    """For an administrator's tool on the node."""
    return "IsReady" in shell(node, "condor_who -quick", check=False)


def wait_until_ready(node: str) -> None:
    def is_ready() -> bool:
        return "IsReady = true" in shell(node, "condor_who -quick", check=False)

    wait_for(f"HTCondor on {node} to be ready", is_ready)


def restart_condor(node: str) -> None:
    shell(node, "systemctl restart condor")
    wait_until_ready(node)
