"""A node's summary as attributes of a ClassAd, and the pool's summaries from its collector."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..._cedar.sinful import Sinful
from ..._condor.advertised import host_addresses, safe_to_call
from ..._condor.collector import status_rows
from ..._text import printable
from ..findings import CRITICAL, INFO, Finding, status_of
from .records import (
    FORMAT,
    MALFORMED,
    History,
    Node,
    Span,
    end_of,
    moment,
    read_episode,
    read_node,
    write_episode,
)

AD_TYPE = "Poolnet"
BEAT = 60  # seconds between two summaries on a node
_MAX_PACKED, _MAX_UNPACKED = 2000, 50_000
_MAX_EPISODES = 60
_TIMEOUT = 120
_USUAL_INTERVAL = 300
# An ad says when its daemon wrote it, by the clock that the watcher reads too.
_ATTRIBUTES = (
    *("MyType", "Machine", "time() - LastHeardFrom", "MyCurrentTime - PoolnetTime"),
    *("MyAddress", "PoolnetSummary"),
)
_OF_NODES = (
    f'MyType == "{AD_TYPE}" || MyType == "DaemonMaster" || MyType == "StartD"'
    ' || MyType == "Collector" || MyType == "Negotiator" || MyType == "Scheduler"'
    ' || (MyType == "Machine" && DynamicSlot =!= true && (SlotID ?: 1) == 1)'
)
_KINDS = {"Machine": "worker", "StartD": "worker", "Scheduler": "submit"}
_KINDS |= dict.fromkeys(("Collector", "Negotiator"), "central_manager")


_DOUBTS = {
    "watched": "",
    "no watcher": "it has no watcher, or the collector does not take its watcher's summary. So"
    " only its ad, and any paths to it, were checked.",
    "master only": "only its master reports to the collector.",
    "quiet": "it has gone quiet: the collector has not heard from it lately.",
    "watcher quiet": "its watcher has gone quiet, though HTCondor there still reports.",
    "watcher blind": "its watcher cannot check all of it. Run poolnet-health there to see why.",
    "unreadable": "its summary is damaged, or from a newer release.",
}


class Listed(NamedTuple):
    """A machine that the collector knows."""

    machine: str
    kinds: list[str]
    condition: str
    history: History | None = None
    age: int = 0  # of its summary
    startd: str = ""  # its address, if that is safe to call
    addresses: Sequence[str] = ()

    @property
    def doubt(self) -> str:
        """Why its state now is not known, or nothing."""
        return _DOUBTS[self.condition]


def write_ad(
    node: Node, episodes: Sequence[Finding], watched: Sequence[Span], now: float, *, is_sure: bool
) -> str:
    """`episodes` are those of the last day. It is not sure while it cannot check everything."""
    lasting = [each for each in episodes if each.last is None and each.severity != INFO]
    status = status_of((each.severity for each in lasting), complete=is_sure)
    values = {
        "Status": status,
        "Healthy": status != CRITICAL,
        "Findings": ",".join(sorted({each.id for each in lasting})),
        "Incidents": ",".join(sorted({each.id for each in episodes})),
        "Time": int(now),
        "Summary": _packed(node, episodes, watched, is_sure=is_sure),
    }
    return "".join(f"Poolnet{name} = {json.dumps(value)}\n" for name, value in values.items())


def _packed(
    node: Node, episodes: Sequence[Finding], watched: Sequence[Span], *, is_sure: bool
) -> str:
    """The time of any episode that does not fit counts as not watched."""
    latest = sorted(episodes, key=end_of, reverse=True)
    count = min(len(latest), _MAX_EPISODES)
    while True:
        whole_from = min(end_of(latest[count]), watched[-1][1]) if latest[count:] else 0
        summary = {
            "format": FORMAT,
            "is_sure": is_sure,
            "node": node | {"timers": node["timers"][: 20 if count or not latest else 0]},
            "episodes": list(map(_in_short, latest[:count])),
            "watched": [
                [int(max(s, whole_from)), int(e)] for s, e in watched[-20:] if e >= whole_from
            ],
        }
        packed = base64.b64encode(zlib.compress(json.dumps(summary).encode(), 9)).decode()
        if len(packed) <= _MAX_PACKED or not count:
            return packed
        count = count * 3 // 4


def _in_short(episode: Finding) -> dict[str, Any]:
    written = write_episode(episode)
    written |= {"jobs": written["jobs"][:20], "peers": written["peers"][:5]}
    written |= {"echoes": dict.fromkeys(written["echoes"], ""), "evidence": {}}
    return {name: value for name, value in written.items() if value or name == "end"}


def read_pool(pool: str = "") -> dict[str, Listed]:
    """Each machine by its name. Raises NodeError."""
    options = ("-pool", pool) if pool else ()
    by_machine: dict[str, list[list[str]]] = {}
    for row in status_rows("any", _OF_NODES, _ATTRIBUTES, options, _TIMEOUT):
        by_machine.setdefault(printable(row[1]).lower(), []).append(row)
    return {
        machine: _located(_listed(machine, rows), _startd(rows))
        for machine, rows in sorted(by_machine.items())
        if any(row[0] != "Collector" for row in rows)  # Anyone may send that one.
    }


def _located(listed: Listed, startd: Sinful | None) -> Listed:
    if startd and startd.is_behind_ccb:  # Its addresses are private, and other hosts may have them.
        return listed._replace(startd=str(startd))
    own = listed.history["node"]["addresses"] if listed.history else []
    addresses = dict.fromkeys([*(host_addresses(startd) if startd else ()), *own])
    return listed._replace(startd=str(startd or ""), addresses=list(addresses))


def _startd(rows: list[list[str]]) -> Sinful | None:
    """An ad outlives a daemon that was restarted, so the latest counts."""
    ads = [row for row in rows if _KINDS.get(row[0]) == "worker"]
    return safe_to_call(min(ads, key=lambda row: _number(row[2]))[4]) if ads else None


def _listed(machine: str, rows: list[list[str]]) -> Listed:
    kinds = sorted({_KINDS[row[0]] for row in rows if row[0] in _KINDS})
    summaries = [(_number(r[2]), _number(r[3]), r[5]) for r in rows if r[5] != "undefined"]
    if not summaries:
        is_quiet = min(_number(row[2]) for row in rows) > 2 * _USUAL_INTERVAL + BEAT
        return Listed(
            machine, kinds, "quiet" if is_quiet else "no watcher" if kinds else "master only"
        )
    unheard, lag, packed = min(summaries, key=lambda each: each[0] + each[1])
    try:
        history, is_sure = _unpacked(packed, machine)
    except (*MALFORMED, zlib.error):
        return Listed(machine, kinds, "unreadable")
    condition = "watched" if is_sure else "watcher blind"
    if unheard > 2 * history["node"]["interval"] + BEAT:
        condition = "quiet"
    elif lag > 3 * BEAT:
        condition = "watcher quiet"
    elif is_sure and history["watched"]:
        # An ad is as old as the last update. The report says how old that is.
        start, end = history["watched"][-1]
        history["watched"][-1] = start, end + unheard + lag
    return Listed(machine, history["node"]["kinds"] or kinds, condition, history, unheard + lag)


def _unpacked(packed: str, machine: str) -> tuple[History, bool]:
    data = zlib.decompressobj().decompress(base64.b64decode(packed), _MAX_UNPACKED)
    summary = json.loads(data)
    if summary["format"] != FORMAT:
        raise ValueError("another format")
    episodes = [
        read_episode({**each, "evidence": {}}) for each in summary["episodes"][:_MAX_EPISODES]
    ]
    history = History(
        node=read_node({**summary["node"], "machine": machine}),
        episodes=list(map(write_episode, episodes)),
        watched=[(moment(start), moment(end)) for start, end in summary["watched"][:100]],
    )
    return history, summary["is_sure"] is True


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 12 else 0
