"""Rules that refuse a schedd's calls to a silent peer that holds it up.

HTCondor gives up at once on a refusal, so a call that starts a job must never get one for a short
silence. Those of shadows, which run as the job's owner, are left alone. The schedd waits 45 s for a
claim, on one socket and without blocking. Where it blocks, it drops its socket after 2 s and tries
a new one each second: that is what trips these rules, and only after scouts went unanswered too,
copies of the call that even a swap's hold admits.
"""

from __future__ import annotations

import pwd
import re
from collections.abc import Collection
from pathlib import Path

from .._condor.layout import master_config
from .._node.changes import Changes
from .._node.commands import attempt, run
from .._node.errors import NodeError
from .._node.systemd import has_systemd
from .._probe.prober import HALF_OPEN_MSS, PROBE_PRIORITY, SCOUT_PORT
from .backend import with_input
from .boot_unit import BootUnit

_TABLE = "poolnet_fail_fast"
_UNIT = BootUnit("fail-fast", "Refuse at once the HTCondor peers that have stopped answering")
_TAG = "poolnet-fail-fast"
_COPY, _SCOUT = "706e:1", "706e:2"  # as a packet's priority, which unlike its mark routes nothing
_SECONDS = {
    "called": "30s",  # and no answer yet
    "lull": "700ms",  # no scouts: a call or a scout has only just gone
    "scouted": "10s",  # and no answer yet
    "patient": "2700ms",  # since the first scout, which goes at 1 s; so the try at 4 s is refused
    "overdue": "20s",  # since a call that has waited half a minute, and may have been blocking
    "refused": "10m",  # since the last call
}
# For each unanswered socket, from its first SYN. Linux repeats that at 3 s, and at 31 or 35 s.
_SOCKET_SECONDS = {"new": "2500ms", "waiting": "28s", "unanswered": "50s"}


def require_support(ports: Collection[int]) -> None:
    if not has_systemd():
        return  # This is not the kernel that will run them.
    trial = attempt("nft", "--check", "-f", "-", stdin="\n".join(_lines(ports)) + "\n")
    if trial.returncode:
        raise NodeError(
            "poolnet_fail_fast needs nft 0.9.3 and Linux 5.4 or later, with the modules nft_dup and"
            " nft_reject, outside a user namespace, so nothing was changed. Provide that, or leave"
            " it off here. nft says:"
            f" {trial.stderr.strip().partition(chr(10))[0]}"
        )


def bring_to(ports: Collection[int], changes: Changes) -> None:
    """With no ports, take the rules out."""
    if not ports and not _UNIT.script.exists():
        return
    script = with_input("nft -f -", _lines(ports))
    if has_systemd() and (not ports or not _UNIT.holds(script) or has_drifted()):
        described = f"refuse silent peers at port {', '.join(map(str, sorted(ports)))}\n"
        changes.record_text(
            "the fail-fast rules",
            "\n" if _UNIT.script.exists() else None,
            described if ports else None,
        )
        if not changes.check_mode:
            run("sh", "-e", stdin=script)
    _UNIT.load_at_boot(script if ports else None, changes)


def has_drifted() -> bool:
    if not _UNIT.script.exists():
        return False
    listings = (attempt("nft", "list", "table", each, _TABLE).stdout for each in _families())
    return "".join(listings).count(_TAG) != _UNIT.script.read_text("utf-8").count(_TAG)


def refused_peers() -> list[str]:
    if not _UNIT.script.exists():
        return []
    listings = (run("nft", "list", "set", each, _TABLE, "refused") for each in _families())
    return sorted(re.findall(r"([0-9a-f.:]+)(?: timeout \w+)? expires", "".join(listings)))


def _condor_uid() -> int:
    config = master_config("CONDOR_IDS")
    user = config.text("CONDOR_IDS").partition(".")[0] if config else ""
    try:
        return int(user) if user.isdecimal() else pwd.getpwnam("condor").pw_uid
    except KeyError:
        raise NodeError(
            "poolnet_fail_fast: there is no condor account, and CONDOR_IDS is not set. Install"
            " HTCondor first, or leave it off here."
        ) from None


def _families() -> dict[str, str]:
    """A table for each, as the family inet cannot copy a packet."""
    has_ipv6 = Path("/proc/net/if_inet6").exists()
    return {"ip": "ipv4_addr", **({"ip6": "ipv6_addr"} if has_ipv6 else {})}


def _lines(ports: Collection[int]) -> list[str]:
    lines = []
    for ip, kind in _families().items():
        lines += [f"table {ip} {_TABLE}", f"delete table {ip} {_TABLE}"]
        if not ports:
            continue
        lines.append(f"table {ip} {_TABLE} {{")
        lines += [
            f"  set {name} {{ type {key}; flags dynamic, timeout; timeout {time}; size 65535; }}"
            for key, times in ((kind, _SECONDS), (f"{kind} . inet_service", _SOCKET_SECONDS))
            for name, time in times.items()
        ]
        for chain, rules in _chains(ip, ", ".join(map(str, sorted(ports))), _condor_uid()).items():
            lines += [
                f"  chain {chain}",
                *(f'    {each} comment "{_TAG}"' for each in rules),
                "  }",
            ]
        lines.append("}")
    return lines


def _chains(ip: str, ports: str, uid: int) -> dict[str, list[str]]:
    peer, call = f"{ip} daddr", f"tcp dport {{ {ports} }} tcp flags & (syn | ack) == syn"
    suspicions = ("called", "scouted", "overdue", "refused")
    forgive = " ".join(f"delete @{each} {{ {ip} saddr }}" for each in suspicions)
    socket = f"{peer} . tcp sport"
    begin = " ".join(f"update @{each} {{ {socket} }}" for each in _SOCKET_SECONDS)
    answered = f"delete @unanswered {{ {ip} saddr . tcp dport }}"
    copies = " ".join(f"meta priority set {each} dup to {peer}" for each in (_COPY, _SCOUT, _SCOUT))
    copies += " meta priority set none"
    return {
        "scout {": [
            f"{peer} @lull return",
            f"update @lull {{ {peer} }} {copies}",
        ],
        "refuse {": [
            f"update @refused {{ {peer} }} jump scout",
            f"{peer} @refused meta l4proto tcp reject with tcp reset",
        ],
        "first {": [
            f"{peer} @refused goto refuse",
            f"{peer} @overdue goto refuse",
            f"{peer} @scouted {peer} != @patient goto refuse",
            begin,
        ],
        "still_waiting {": [
            f"{socket} != @waiting update @overdue {{ {peer} }}",
            f"delete @called {{ {peer} }} delete @scouted {{ {peer} }} accept",
        ],
        "call {": [
            f"meta priority {_SCOUT} tcp sport set {SCOUT_PORT}",
            f"meta priority {{ {_COPY}, {_SCOUT}, 0:{PROBE_PRIORITY} }} accept",
            f"meta skuid {uid} goto schedd",
        ],
        "schedd {": [
            f"{socket} != @unanswered jump first",
            f"{socket} != @new goto still_waiting",
            f"{peer} != @called update @lull {{ {peer} }} add @called {{ {peer} }} accept",
            f"{peer} @lull accept",
            f"{peer} != @scouted update @patient {{ {peer} }} add @scouted {{ {peer} }}",
            "jump scout",
        ],
        "output { type filter hook output priority -5;": [f'oifname != "lo" {call} goto call'],
        # Ahead of conntrack and the site's rules, which may drop the answer to a scout.
        "prerouting { type filter hook prerouting priority -310;": [
            'iifname "lo" accept',  # Our own refusals bear the peer's address.
            f"tcp sport {{ {ports} }} tcp flags & (syn | rst) != 0 {forgive} {answered}",
            f"tcp dport {SCOUT_PORT} tcp sport {{ {ports} }} {forgive}",
            # A peer that takes no calls still sends its watcher's probes.
            f"{call} tcp option maxseg size != {HALF_OPEN_MSS} {forgive}",
        ],
    }
