"""The pool's machines as its collectors list them, each with its watcher's summary."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ..._cedar.sinful import Sinful
from ..._condor.advertised import host_addresses, safe_to_call
from ..._condor.collector import status_rows
from ..._condor.layout import NamedCollector
from ..._node.errors import NodeError
from ..._text import printable
from ..out_of_service import ASLEEP
from ..pool.collectors import CollectorDownError, ask, collectors_of
from .ads import AD_TYPE, BEAT, Summary, read_summary
from .records import MALFORMED, History, up_to_its_last_look

_TIMEOUT = 120
_USUAL_INTERVAL = 300
# An ad says when its daemon wrote it, by the clock that the watcher reads too.
_ATTRIBUTES = (
    *("MyType", "Machine", "time() - LastHeardFrom", "MyCurrentTime - PoolnetTime"),
    *("MyAddress", "PoolnetSummary", "Offline", "Start =?= false"),
)
_OF_NODES = (
    f'MyType == "{AD_TYPE}" || MyType == "DaemonMaster" || MyType == "StartD"'
    ' || MyType == "Collector" || MyType == "Negotiator" || MyType == "Scheduler"'
    ' || (MyType == "Machine" && DynamicSlot =!= true && (SlotID ?: 1) == 1)'
)
_SLOT = "Machine"
_KINDS = {_SLOT: "worker", "StartD": "worker", "Scheduler": "submit"}
_KINDS |= dict.fromkeys(("Collector", "Negotiator"), "central_manager")
# Anyone may send a collector's ad, and a neighbour that flocks here sends only its schedd's.
_OF_OTHER_POOLS = {"Collector", "Scheduler"}
_DOUBTS = {
    "watched": "",
    ASLEEP: "",
    "no watcher": "it has no watcher, or its summary does not arrive, as when a worker's"
    " STARTD_CRON_JOBLIST lacks POOLNET. So only its ad, and any paths to it, were checked.",
    "master only": "only its master reports to the collector.",
    "quiet": "it has gone quiet: the collector has not heard from it lately.",
    "watcher quiet": "its watcher has gone quiet, though HTCondor there still reports.",
    "watcher blind": "its watcher cannot check all of it. Run poolnet-health there to see why.",
    "unreadable": "its summary is damaged, or from a newer release.",
}


class Ad(NamedTuple):
    kind: str
    machine: str
    unheard: int  # seconds since the collector got it
    lag: int  # from the watcher's summary to the ad
    address: str
    summary: str
    is_offline: bool
    is_closed: bool = False  # Its START is false whatever the job.


class Listed(NamedTuple):
    """A machine that the collector knows."""

    machine: str
    kinds: list[str]
    condition: str
    history: History | None = None
    age: int = 0  # of its summary
    startd: str = ""  # its address, if that is safe and worth calling
    addresses: Sequence[str] = ()
    out_of_service: str = ""  # why it takes no jobs, if that is on purpose
    has_slot: bool = True
    is_closed: bool = False  # to all jobs, by the site's own START

    @property
    def doubt(self) -> str:
        """Why its state now is not known, or nothing."""
        return _DOUBTS[self.condition]


class Listing(NamedTuple):
    machines: dict[str, Listed]
    answering: list[NamedCollector]
    down: list[CollectorDownError]


def read_pool(pool: str = "") -> Listing:
    """All that any collector has, since one that has just started lacks most. Raises NodeError."""
    if not (collectors := collectors_of(pool)):
        raise NodeError("COLLECTOR_HOST names no collector. Give one with --pool.")
    with ThreadPoolExecutor() as threads:
        asked = {each: threads.submit(ask, each, _ads_in) for each in collectors}
    ads, answering, down, refusals = [], [], [], []
    for collector, answer in asked.items():
        try:
            ads += answer.result()
            answering.append(collector)
        except CollectorDownError as error:
            down.append(error)
        except NodeError as error:
            refusals.append(error)
    if refusals and not answering:
        raise refusals[0]
    return Listing(machines_in(ads), answering, down)


def _ads_in(pool: str) -> list[Ad]:
    rows = status_rows("any", _OF_NODES, _ATTRIBUTES, ("-pool", pool), _TIMEOUT)
    closed = {row[1] for row in rows if row[0] == _SLOT and row[-1] == "true"}
    if closed:  # Those rows have only the first slot of each worker.
        others = "DynamicSlot =!= true && (SlotID ?: 1) > 1 && Start =!= false"
        closed -= {
            m for (m,) in status_rows("startd", others, ["Machine"], ("-pool", pool), _TIMEOUT)
        }
    return [
        Ad(
            kind,
            name,
            _number(unheard),
            _number(lag),
            address,
            summary,
            off == "true",
            name in closed,
        )
        for kind, name, unheard, lag, address, summary, off, _closed in rows
    ]


def machines_in(ads: Sequence[Ad]) -> dict[str, Listed]:
    by_machine: dict[str, list[Ad]] = {}
    for ad in sorted(ads, key=lambda each: each.unheard):  # An ad outlives a restarted daemon.
        by_machine.setdefault(printable(ad.machine).lower(), []).append(ad)
    return {
        machine: _listed(machine, own)
        for machine, own in sorted(by_machine.items())
        if any(ad.kind not in _OF_OTHER_POOLS for ad in own)
    }


def _listed(machine: str, ads: list[Ad]) -> Listed:
    """The latest ad comes first."""
    slots = [ad for ad in ads if ad.kind == _SLOT]
    startds = [ad for ad in ads if _KINDS.get(ad.kind) == "worker"]
    listed = _located(
        _summed_up(machine, ads), safe_to_call(startds[0].address) if startds else None
    )
    if slots and slots[0].is_offline:
        history = listed.history and up_to_its_last_look(listed.history)
        return Listed(machine, listed.kinds, ASLEEP, history, 0, "", listed.addresses, ASLEEP)
    return listed._replace(has_slot=bool(slots), is_closed=bool(slots) and slots[0].is_closed)


def _located(listed: Listed, startd: Sinful | None) -> Listed:
    if startd and startd.is_behind_ccb:  # Its addresses are private, and other hosts may have them.
        return listed._replace(startd=str(startd))
    own = listed.history["node"]["addresses"] if listed.history else []
    addresses = dict.fromkeys([*(host_addresses(startd) if startd else ()), *own])
    return listed._replace(startd=str(startd or ""), addresses=list(addresses))


def _summed_up(machine: str, ads: list[Ad]) -> Listed:
    kinds = sorted({_KINDS[ad.kind] for ad in ads if ad.kind in _KINDS})
    if not (with_summary := [ad for ad in ads if ad.summary != "undefined"]):
        if ads[0].unheard > 2 * _USUAL_INTERVAL + BEAT:
            return Listed(machine, kinds, "quiet")
        return Listed(machine, kinds, "no watcher" if kinds else "master only")
    ad = min(with_summary, key=lambda each: each.unheard + each.lag)
    try:
        summary = read_summary(ad.summary, machine)
    except (*MALFORMED, zlib.error):
        return Listed(machine, kinds, "unreadable")
    history, condition, age = summary.history, _condition(ad, summary), ad.unheard + ad.lag
    if condition == "watched" and history["watched"] and not ad.is_offline:
        # An ad is as old as the last update. The report says how old that is.
        start, end = history["watched"][-1]
        history["watched"][-1] = start, end + age
    kinds = history["node"]["kinds"] or kinds
    return Listed(machine, kinds, condition, history, age, out_of_service=summary.drain)


def _condition(ad: Ad, summary: Summary) -> str:
    if ad.unheard > 2 * summary.history["node"]["interval"] + BEAT:
        return "quiet"
    if ad.lag > 3 * BEAT:
        return "watcher quiet"
    return "watched" if summary.is_sure else "watcher blind"


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 12 else 0
