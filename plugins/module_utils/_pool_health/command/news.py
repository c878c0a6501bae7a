"""The incidents that have begun or ended since the last call, for cron to mail."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..._atomic import replace_file
from ..._node.changes import read_text
from ..._node.errors import NodeError
from ..findings import INFO
from ..history.incidents import Incident
from ..history.past import USUAL, Past
from ..render.past_text import keep_the_worst, render_incident

FORMAT = 1
_NEAR = 60  # As summaries come in, an incident's start may move and its hosts may change.
_MAX_TOLD = 20


class _Told(NamedTuple):
    kind: str
    hosts: list[str]  # some of those that had it or felt it
    start: float
    end: float | None
    seen: float  # when a report last had it


def news_in(past: Past, pool: str) -> str:
    """At the first call, what lasts. An incident can reach the collector minutes late."""
    path, now = Path.home() / ".local/state/poolnet-health/news.json", past.period.end
    stored = _read(path)
    earlier, told, news = stored.get(pool, []), [], {}
    for incident in (each for each in past.incidents if each.cause.severity != INFO):
        for each in _occurrences(incident, now):
            known = [old for old in earlier if _are_one(old, each)]
            is_new = not known and (pool in stored or each.end is None)
            if is_new or (each.end and known and all(old.end is None for old in known)):
                news[incident] = "Ended" if known else "Came and went" if each.end else "Began"
            told.append(each)
    # A collector that restarts forgets its summaries for a while.
    missing = [old for old in earlier if not any(_are_one(old, each) for each in told)]
    stored[pool] = [*told, *(each for each in missing if each.seen > now - USUAL)]
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, json.dumps({"format": FORMAT, "pools": stored}).encode(), 0o600)
    worst, left_out = keep_the_worst(list(news), _MAX_TOLD)
    return "\n\n".join([*(render_incident(each, f"{news[each]}: ") for each in worst), *left_out])


def _occurrences(incident: Incident, now: float) -> Iterator[_Told]:
    hosts = [*incident.hosts[:50], *incident.peers[:50]]
    return (_Told(incident.cause.id, hosts, start, end, now) for start, end in incident.times)


def _are_one(old: _Told, new: _Told) -> bool:
    began_together = abs(old.start - new.start) < _NEAR
    is_in_place = old.hosts[0] in new.hosts or new.hosts[0] in old.hosts
    had_ended = old.end is not None and old.end < new.start
    is_alike = old.kind == new.kind or abs(old.start - new.start) < _NEAR / 4
    return began_together and is_in_place and is_alike and not had_ended


def _read(path: Path) -> dict[str, list[_Told]]:
    try:
        stored = json.loads(read_text(path) or json.dumps({"format": FORMAT, "pools": {}}))
        if stored["format"] == FORMAT:
            return {pool: [_Told(*each) for each in told] for pool, told in stored["pools"].items()}
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    raise NodeError(f"{path} is damaged, or from a newer release. Delete it.")
