"""Drops new callers' SYNs while the port is closed, so that they repeat them and are not refused.

A job that ends while it is refused runs again from the start. Open connections are not touched.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import NamedTuple

from .._node.commands import attempt, is_installed
from .._probe.prober import DROPPED, SCOUT_PORT, Target, probe

MARK = 0x706E  # on our own probes, which pass
SECONDS = 90  # after which the kernel ends the hold, whatever has become of us
_NAME = "poolnet_swap"
_IPTABLES = ("iptables", "ip6tables")
_UNANSWERED = 0.3


def _nftables(port: int) -> str:
    return f"""nft -f - << END
add table inet {_NAME}
delete table inet {_NAME}
table inet {_NAME} {{
  set held {{ type inet_service; flags timeout; elements = {{ {port} timeout {SECONDS}s }}; }}
  chain input {{
    type filter hook input priority -300;
    tcp sport {SCOUT_PORT} accept
    tcp dport @held tcp flags & (syn | ack) == syn meta mark != {MARK} drop
  }}
}}
END
"""


def _iptables(port: int) -> str:
    end = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() + SECONDS))
    match = f"-p tcp ! --sport {SCOUT_PORT} --dport {port} --syn -m mark ! --mark {MARK}"
    match += f" -m time --datestop {end}"
    return "".join(
        f"""{tool}-restore -w --noflush << END
*filter
:{_NAME} - [0:0]
-A {_NAME} {match} -j DROP
COMMIT
END
{tool} -w -C INPUT -j {_NAME} || {tool} -w -I INPUT -j {_NAME}
"""
        for tool in _IPTABLES
    )


class _Means(NamedTuple):
    trial: tuple[str, ...]  # changes nothing
    start: Callable[[int], str]
    end: str


_MEANS = (
    _Means(("nft", "list", "tables"), _nftables, f"nft delete table inet {_NAME}\n"),
    _Means(
        ("iptables", "-w", "-S", "INPUT"),
        _iptables,
        "".join(
            f"{tool} -w {step} {_NAME}\n"
            for tool in _IPTABLES
            for step in ("-D INPUT -j", "-F", "-X")
        ),
    ),
)


def is_possible() -> bool:
    return any(attempt(*means.trial).returncode == 0 for means in _MEANS)


def start(port: int, listeners: list[Target]) -> bool:
    """Begin or renew the hold. Return whether real connections show that it is in force."""
    for means in _MEANS:
        if is_installed(means.trial[0]):
            attempt("sh", stdin=means.start(port))
            if _is_in_force(listeners):
                return True
            attempt("sh", stdin=means.end)
    return False


def end_script() -> str:
    """Shell that ends any hold. Its commands fail where there is none."""
    return "".join(means.end for means in _MEANS if is_installed(means.trial[0]))


def _is_in_force(listeners: list[Target]) -> bool:
    # A site's rules may overwrite the mark, and then a new daemon could not be tested.
    return all(each.outcome == DROPPED for each in probe(listeners, _UNANSWERED)) and all(
        each.outcome != DROPPED for each in probe(listeners, 1, MARK)
    )
