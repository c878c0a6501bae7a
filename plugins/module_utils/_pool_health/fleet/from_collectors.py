"""The pool's report from its collectors alone, with no inventory."""

from __future__ import annotations

from collections.abc import Callable

from ..._condor.layout import NamedCollector
from ..._matching import match_hosts
from ..._text import printable
from ..accepted import Accepted
from ..findings import CRITICAL, INFO, WARNING, Calls, Finding
from ..history.listing import Listed, Listing
from ..history.past import Chronicle
from ..interface import Roster
from ..pool.collectors import CollectorDownError
from ..pool.slots import FILLING, no_slot
from .published import add_what_watchers_see, as_finding, published_results, with_members
from .report import Report, build_report
from .results import diagnoses_in

_DOWN_FIX = (
    "Run poolnet-health on that central manager, which says whether HTCondor runs there. If it"
    " finds nothing, look at the path from here: the name, a route or a firewall."
)


def report_of(
    listing: Listing,
    chronicle: Chronicle,
    now: float,
    is_new: Callable[[], bool],
    accepted: Accepted | None = None,
) -> Report:
    """`is_new` asks whether the collectors have only just started, which costs them queries."""
    listed, lasting = listing.machines, chronicle.lasting
    down = {_manager_of(each.collector, _addresses(each), listed): each for each in listing.down}
    managers = [*(_manager_of(each, [], listed) for each in listing.answering), *down]
    workers = [each for each in listed.values() if "worker" in each.kinds]
    is_empty = bool(listing.answering) and not any(each.has_slot for each in workers)
    is_filling = (is_empty or not all(each.has_slot for each in workers)) and is_new()
    # What the pool as a whole lacks is told on a manager, even one that no collector lists.
    needed = [*down, managers[0]] if is_empty else list(down)
    unlisted = {host: Listed(host, ["central_manager"], "watched") for host in needed}
    listed = unlisted | listed
    results = published_results(listed, listed, lasting, is_filling=is_filling)
    diagnoses = diagnoses_in(results)
    add_what_watchers_see(diagnoses, (), chronicle)
    for host in unlisted.keys() - listing.machines.keys():
        diagnoses[host]["summary_age"] = None
    first = next(host for host in (*managers, *listed) if host in listed)
    for host, error in down.items():
        diagnoses[host]["hosts"] += _addresses(error)
        diagnoses[host]["findings"].append(_is_down(error, is_last=not listing.answering).packed())
    for each in lasting:
        if each.cause.severity != INFO and listed.keys().isdisjoint([*each.hosts, *each.felt_by]):
            diagnoses[first]["findings"].append(as_finding(each, first).packed())
    if is_empty and is_filling:
        diagnoses[first]["unchecked"].append(FILLING)
    elif is_empty:
        diagnoses[first]["findings"].append(no_slot().packed())
    diagnoses[first]["roster"] = Roster(startd=[], schedd=[], master=[], is_filling=False)
    return build_report(with_members({}, listed), results, now, accepted=accepted)._replace(
        servers=[]
    )


def _addresses(error: CollectorDownError) -> list[str]:
    return [error.result.target.address.host] if error.result else []


def _manager_of(collector: NamedCollector, addresses: list[str], listed: dict[str, Listed]) -> str:
    """COLLECTOR_HOST may have a manager's short name, an alias or an address."""
    name = printable(collector.host).lower()
    managers = {host: each for host, each in listed.items() if "central_manager" in each.kinds}
    known_as = {
        alias: host
        for host, each in managers.items()
        for alias in (host.partition(".")[0], *each.addresses)
    }
    return match_hosts(listed, {name: addresses}, known_as).get(name, name)


def _is_down(error: CollectorDownError, *, is_last: bool) -> Finding:
    effect = "No collector answers here." if is_last else "Another collector answers."
    return Finding(
        "collector_unreachable",
        CRITICAL if is_last else WARNING,
        f"{error} {effect}",
        {},
        _DOWN_FIX,
        calls=Calls("failed", "collector", _addresses(error)),
    )
