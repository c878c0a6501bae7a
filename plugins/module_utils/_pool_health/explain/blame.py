"""Blames failed paths on the smallest place that they share, and that the sound paths do not."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ..catalogue import JOBS, LOGINS, NEED
from ..findings import Finding
from .hosts import Hosts
from .matcher import ONE_UPDATE

_PROBES_AGREE = 8  # seconds within which the probes of all hosts find one fault
_ONE_CHECK = 45  # Within this time every worker has checked its needs.
_PAUSE = 30  # between two signs of one fault that only traffic shows
_MANY = 5  # pairs of hosts


class Symptom(NamedTuple):
    ids: tuple[str, ...]  # the most telling first
    together: int  # seconds within which the paths of one fault begin to show it
    is_refutable: bool  # A path whose probes were answered did not have it.
    is_probed: bool = False  # It shows on each path at once, whether or not HTCondor uses it.
    ends_together: bool = False  # Probes follow it up on each path that has shown it.

    def pairs_needed(self, pairs: int) -> int:
        """To show that it lasts. One pair of hosts that outlasts many has a fault of its own."""
        return 2 if self.ends_together and pairs >= _MANY else 1


UNANSWERED_CALLS = Symptom(
    ("path_broken", "collector_unreachable", "peer_unreachable"), ONE_UPDATE, is_refutable=True
)
# Each explains those below it.
SYMPTOMS = (
    Symptom(("path_broken",), _PROBES_AGREE, is_refutable=True, is_probed=True),
    Symptom(("path_slow",), _PROBES_AGREE, is_refutable=True, is_probed=True),
    Symptom(("path_lossy",), _PAUSE, is_refutable=False, ends_together=True),
    Symptom(("path_mtu", "path_stalled"), _PAUSE, is_refutable=False),
    Symptom((NEED,), _ONE_CHECK, is_refutable=True, is_probed=True),
    UNANSWERED_CALLS,
    Symptom(LOGINS, ONE_UPDATE, is_refutable=True),
    Symptom(JOBS, _PAUSE, is_refutable=False),
)


class Path(NamedTuple):
    finding: Finding
    caller: str
    callee: str
    start: float
    end: float


class Suspect(NamedTuple):
    """A worker, a server or a subnet, and the failed paths that it would explain."""

    place: str
    hosts: dict[str, list[Path]]  # those of the place that have such paths
    others: list[str]  # at the far ends

    @property
    def paths(self) -> list[Path]:
        return [path for paths in self.hosts.values() for path in paths]

    def end_of(self, symptom: Symptom) -> float:
        ends = {_pair(each): each.end for each in sorted(self.paths, key=lambda each: each.end)}
        return sorted(ends.values())[-symptom.pairs_needed(len(ends))]


def symptom_of(finding: Finding, hosts: Hosts) -> Symptom | None:
    """A host without probes learns of a cut only when HTCondor next calls."""
    if finding.id == "path_broken" and finding.host not in hosts.probed_by:
        return UNANSWERED_CALLS
    return next((each for each in SYMPTOMS if finding.id in each.ids), None)


class FailedPaths:
    """Those with one symptom. Each is handed out once."""

    def __init__(self, findings: Sequence[Finding], symptom: Symptom, hosts: Hosts) -> None:
        self._symptom, self._hosts = symptom, hosts
        paths = (Path(f, f.host, min(hosts.peers_of(f)), *hosts.span_of(f)) for f in findings)
        self._paths = sorted(paths, key=lambda each: each.start)
        self._blamed: set[Finding] = set()
        self._sound_at: dict[str, int] = {}  # a place, and when most of its paths were sound
        self._at: dict[str, list[Path]] = defaultdict(list)
        for each in self._paths:
            for place in self._places_of(each):
                self._at[place].append(each)
        self._starts = {place: [each.start for each in paths] for place, paths in self._at.items()}

    def __iter__(self) -> Iterator[Path]:
        """The earliest that is left, again and again."""
        for each in self._paths:
            if each.finding not in self._blamed:
                yield each
                self._blamed.add(each.finding)

    def blame(self, first: Path) -> Suspect:
        best, most = Suspect("", {}, []), -math.inf
        for place in self._places_of(first):
            if best.hosts and self._sound_at.get(place) == int(first.start):
                continue
            suspect = self._suspect(place, first, self._symptom.together)
            if place in suspect.hosts or len(suspect.hosts) > 1:  # One host is not its subnet.
                support = self._support(suspect, first.start)
                best, most = (suspect, support) if support > most else (best, most)
                if support < 0:  # That spares weighing it again for each of thousands of paths.
                    self._sound_at[place] = int(first.start)
        if not self._symptom.is_probed:  # Its other paths show it when they are next used.
            best = self._suspect(best.place, first, ONE_UPDATE)
        self._blamed.update(each.finding for each in best.paths)
        return best

    def _places_of(self, path: Path) -> list[str]:
        """Where they explain as much, the first of these is blamed."""
        servers, managers = self._hosts.servers, self._hosts.managers
        ends = sorted((path.callee, path.caller), key=lambda h: (h in servers, h in managers))
        theirs, own = map(self._hosts.subnets_of, ends)
        apart = [each for each in (*theirs, *own) if each not in theirs or each not in own]
        return list(dict.fromkeys([*ends, *apart]))

    def _suspect(self, place: str, first: Path, seconds: int) -> Suspect:
        starts = self._starts[place]
        since, until = (bisect_left(starts, first.start + each) for each in (0, seconds))
        hosts: dict[str, list[Path]] = defaultdict(list)
        others: set[str] = set()
        ends = {_pair(first): first.end}
        for path in self._at[place][since:until]:
            if path.finding not in self._blamed and self._lasts_until(path.start - _PAUSE, ends):
                is_callers = place == path.caller or place in self._hosts.subnets_of(path.caller)
                hosts[path.caller if is_callers else path.callee].append(path)
                others.add(path.callee if is_callers else path.caller)
                ends[_pair(path)] = max(ends.get(_pair(path), 0), path.end)
        return Suspect(place, hosts, sorted(others))

    def _lasts_until(self, moment: float, ends: dict[frozenset[str], float]) -> bool:
        lasting = (end for end in reversed(ends.values()) if end >= moment)
        needed = self._symptom.pairs_needed(len(ends))
        return len(list(islice(lasting, needed))) == needed

    def _support(self, suspect: Suspect, moment: float) -> float:
        """The pairs of hosts that it explains, less those that speak against it."""
        pairs = set(map(_pair, suspect.paths))
        if suspect.place in suspect.hosts and suspect.place not in self._hosts.servers:
            return len(pairs)  # A worker's sound paths only narrow it down to its failed ones.
        sound = self._sound_pairs(suspect, moment) if self._symptom.is_refutable else 0
        support = len(pairs) - sound - self._doubt(suspect)
        if suspect.place in suspect.hosts:
            return support
        # A subnet has to explain more than any one of its hosts does.
        of_one_host = max(len(set(map(_pair, paths))) for paths in suspect.hosts.values())
        return support if support > of_one_host else -1

    def _doubt(self, suspect: Suspect) -> float:
        """Any two paths to a server may fail together by chance, and so may any two of a subnet."""
        if suspect.place in suspect.hosts:
            are_one_fault = _agree(e.start for e in suspect.paths) and _agree(
                e.end for e in suspect.paths
            )
            return 0.5 if self._symptom.is_refutable or are_one_fault else 1.5
        ends = [max(each.end for each in paths) for paths in suspect.hosts.values()]
        return 0.5 if len(ends) > 2 or _agree(ends) else math.inf

    def _sound_pairs(self, suspect: Suspect, moment: float) -> int:
        """Those of its servers, and those that its subnet's hosts have to the same far ends."""
        hosts, others, sound = self._hosts, set(suspect.others), 0
        for server in filter(hosts.servers.__contains__, suspect.hosts):
            is_called = any(each.callee == server for each in suspect.hosts[server])
            tested = (
                hosts.witnesses(server, moment) if is_called else hosts.probed_by.get(server, ())
            )
            sound += len(tested) - sum(each in tested for each in (*others, *suspect.hosts))
        members, failed = hosts.in_subnet.get(suspect.place, ()), set(map(_pair, suspect.paths))
        for server in others.intersection(hosts.servers):
            tested = hosts.witnesses(server, moment)
            sound += sum(e in tested and frozenset((e, server)) not in failed for e in members)
        return sound


def _pair(path: Path) -> frozenset[str]:
    return frozenset((path.caller, path.callee))


def _agree(times: Iterable[float]) -> bool:
    ordered = sorted(times)
    return ordered[-1] - ordered[0] <= _PROBES_AGREE
