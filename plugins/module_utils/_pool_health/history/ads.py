"""A node's summary as attributes of a ClassAd."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..._condor.drain import DRAINING, RETIRED
from ..catalogue import kind_of
from ..findings import CRITICAL, INFO, RANK, Finding, status_of
from .records import (
    History,
    Node,
    Span,
    moment,
    read_episode,
    read_node,
    write_episode,
)

AD_TYPE = "Poolnet"
FORMAT = 1
BEAT = 60  # seconds between two summaries on a node
_MAX_PACKED, _MAX_UNPACKED = 2000, 50_000
_MAX_EPISODES = 60


class Summary(NamedTuple):
    history: History
    is_sure: bool  # The watcher can check everything.
    drain: str = ""  # the state of a drain or a retirement of ours


def write_ad(  # noqa: PLR0913
    node: Node,
    episodes: Sequence[Finding],
    watched: Sequence[Span],
    now: float,
    *,
    is_sure: bool,
    drain: str = "",
) -> str:
    """`episodes` are those of the last day. It is not sure while it cannot check everything."""
    counting = [each for each in episodes if each.severity != INFO and not each.accepted]
    lasting = [each for each in counting if each.last is None]
    status = status_of((each.severity for each in lasting), complete=is_sure)
    values = {
        "Status": status,
        "Healthy": status != CRITICAL,
        "Findings": ",".join(sorted({each.id for each in lasting})),
        "Incidents": ",".join(sorted({each.id for each in counting})),
        "Time": int(now),
        "Summary": _packed(node, episodes, watched, {"is_sure": is_sure, "drain": drain}),
    }
    return "".join(f"Poolnet{name} = {json.dumps(value)}\n" for name, value in values.items())


def _packed(
    node: Node, episodes: Sequence[Finding], watched: Sequence[Span], state: dict[str, object]
) -> str:
    """The time of any episode that does not fit counts as not watched."""
    latest = sorted(episodes, key=lambda each: (each.end, RANK[each.severity]), reverse=True)
    count = min(len(latest), _MAX_EPISODES)
    while True:
        whole_from = min(latest[count].end, watched[-1][1]) if latest[count:] else 0
        summary = {
            "format": FORMAT,
            **state,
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
    written |= {"echoes": dict.fromkeys(written["echoes"], ""), "evidence": {}, "lines": []}
    written["figures"] = []
    if episode.fix == kind_of(episode.id).fix:
        written["fix"] = ""
    return {name: value for name, value in written.items() if value or name == "end"}


def read_summary(packed: str, machine: str = "") -> Summary:
    """It may be a stranger's. Raises zlib.error, or one of MALFORMED."""
    data = zlib.decompressobj().decompress(base64.b64decode(packed), _MAX_UNPACKED)
    summary = json.loads(data)
    if summary["format"] != FORMAT:
        raise ValueError("another format")
    episodes = [
        read_episode({**each, "evidence": {}, "figures": []})
        for each in summary["episodes"][:_MAX_EPISODES]
    ]
    history = History(
        node=read_node({**summary["node"], "machine": machine or summary["node"]["machine"]}),
        episodes=list(map(write_episode, episodes)),
        watched=[(moment(start), moment(end)) for start, end in summary["watched"][:100]],
    )
    drain = summary.get("drain")
    return Summary(
        history, summary["is_sure"] is True, drain if drain in (DRAINING, RETIRED) else ""
    )
