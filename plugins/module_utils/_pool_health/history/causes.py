"""Finds, for an episode on one host, the one on that or another host that explains it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from ..._probe.prober import REFUSED
from ..._text import counted, name_a_few
from ..findings import CRITICAL, PACKETS, WARNING, Finding
from ..fleet.broken_paths import PATH_FIXES
from ..fleet.causes import LOCKED_OUT_FIX
from ..fold import Link, fold
from ..interface import Severity
from ..rules.addresses import INTERFACE_FIX
from .records import Node, end_of, start_of

CUTS = ("path_broken", "path_mtu")
CUT_OFF = "host_unreachable"
UNLISTED = "unlisted"  # the subject of what a collector's host says of a worker
ONE_UPDATE = 330  # Within this time every daemon has called its collector.
_SLACK = 30
_CRASH = "daemon_crashing"
_UNPROVEN, _DENIED = "authentication_failed", "permission_denied"
_FAILED_CALLS = {
    *("peer_unreachable", "collector_unreachable", "ccb_unregistered", "not_in_pool"),
    *("jobs_stranded", "jobs_lost", "negotiator_missing", "daemon_silent", "receiver_stalled"),
}
_CUT_OFF_FIX = (
    "Find what happened to this host or its link at that time: see `journalctl -k` and `last"
    " reboot` there, and the log of its switch or its cloud. Leave its jobs alone."
)


def runs_of(episodes: Iterable[Finding]) -> Iterator[list[Finding]]:
    """Those that began together. One that lasts for weeks does not gather all that follow it."""
    run: list[Finding] = []
    end = 0.0
    for each in sorted(episodes, key=start_of):
        if run and not _belongs(each, run[-1], end):
            yield run
            run, end = [], 0.0
        run.append(each)
        end = max(end, end_of(each))
    if run:
        yield run


def _belongs(episode: Finding, before: Finding, end: float) -> bool:
    start = start_of(episode)
    goes_on = episode.host == before.host and start <= end_of(before) + _SLACK / 2
    return goes_on or start <= min(end + _SLACK / 2, start_of(before) + ONE_UPDATE)


class Causes:
    """Peers have been given their hosts' names, where those are known."""

    def __init__(self, episodes: list[Finding], nodes: Mapping[str, Node]) -> None:
        self._nodes = nodes
        self._servers = {h for h, node in nodes.items() if set(node["kinds"]) - {"worker"}}
        self._managers = [h for h, node in nodes.items() if "central_manager" in node["kinds"]]
        self._all = [_at_home(each) for each in episodes]
        self._on: dict[str, list[Finding]] = defaultdict(list)
        for each in self._all:
            self._on[each.host].append(each)
        self._refused_by: dict[str, list[Finding]] = defaultdict(list)
        for each in (e for e in self._all if e.id == _UNPROVEN and _how(e) == "failed"):
            for peer in each.peers:
                self._refused_by[peer].append(each)
        self._links: list[Link] = []
        self._cuts: dict[str, list[Finding]] = defaultdict(list)  # by each host at either end

    def folded(self) -> list[Finding]:
        own = list(self._all)
        self._blame_cuts([each for each in own if each.id in CUTS and each.peers])
        self._blame_cuts(list(filter(self._is_a_missed_cut, own)))
        self._blame_lock_outs()
        self._blame_rejections()
        self._links += [(cause, each) for each in own for cause in self._causes_of(each)]
        return fold(self._all, self._links)

    def _during(self, echo: Finding, candidates: Iterable[Finding]) -> list[Finding]:
        # A shadow tries to reconnect only every five minutes.
        after = ONE_UPDATE if echo.id == "jobs_lost" else _SLACK
        return [
            each
            for each in candidates
            if each is not echo
            and start_of(each) - _SLACK <= start_of(echo) <= end_of(each) + after
        ]

    def _blame_cuts(self, cuts: list[Finding]) -> None:
        open_cuts = []
        for cut in cuts:
            ends = [*self._on[cut.peers[0]], *self._on[cut.host]]
            causes = [each for each in self._during(cut, ends) if PACKETS in each.stops]
            if _how(cut) == "failed":  # A host whose HTCondor is down refuses calls too.
                there = self._during(cut, self._on[cut.peers[0]])
                causes += [each for each in there if each.stops or each.id == _CRASH]
            self._links += [(cause, cut) for cause in causes]
            open_cuts += [] if causes else [cut]
        blamed: dict[str, list[Finding]] = defaultdict(list)
        for run in runs_of(open_cuts):
            shut = self._shut_servers(run)
            for cut in run:
                caller, callee = cut.host, cut.peers[0]
                workers = (each for each in (callee, caller) if each not in self._servers)
                at_fault = (each for each in (callee, caller) if each in shut)
                blamed[next(at_fault, next(workers, callee))].append(cut)
        for host, its in blamed.items():
            for run in runs_of(its):
                both_ways = [*run, *self._dropped_updates(host, run[0])]
                new = _wrong_address(host, both_ways, self._nodes) or _cut_of(host, both_ways)
                cause = self._add(new, run)
                for end in {host, *cause.peers}:
                    self._cuts[end].append(cause)

    def _is_a_missed_cut(self, episode: Finding) -> bool:
        """HTCondor's call to a node timed out, and the watcher's own call came too late."""
        if (episode.id, _how(episode), len(episode.peers)) != ("peer_unreachable", "dropped", 1):
            return False
        [peer] = episode.peers
        return peer != episode.host and peer in self._nodes and not self._causes_of(episode)

    def _dropped_updates(self, host: str, cut: Finding) -> list[Finding]:
        """They tell of a cut too, where the watcher missed the calls themselves."""
        return [
            each
            for each in self._on[host]
            if (each.id, _how(each)) == ("collector_unreachable", "dropped") and each.peers
            if self._during(each, [cut])
        ]

    def _shut_servers(self, cuts: list[Finding]) -> set[str]:
        """A rack that fails is not the fault of the servers, though they are in every path."""
        others: dict[str, set[str]] = defaultdict(set)
        for cut in cuts:
            others[cut.host].add(cut.peers[0])
            others[cut.peers[0]].add(cut.host)
        pairs = ((cut.peers[0], cut.host) for cut in cuts)
        between = {pair for pair in pairs if self._servers.issuperset(pair)}
        if between:
            # Where each lost the other, a central manager that kept its workers is not at fault.
            def blame(host: str, pair: tuple[str, str]) -> tuple[int, bool]:
                return len(others[host]), pair[::-1] in between and host not in self._managers

            return {max(pair, key=partial(blame, pair=pair)) for pair in between}
        half = max(1, len(self._nodes) - len(self._servers)) / 2
        crowded = {host for host in self._servers if len(others[host]) > max(1, half)}
        return crowded if len(crowded) == 1 else set()

    def _blame_lock_outs(self) -> None:
        for manager in self._managers:
            for run in runs_of(e for e in self._refused_by[manager] if e.host != manager):
                count = len({each.host for each in run})
                if count > max(1, (len(self._nodes) - 1) / 2):
                    summary = f"{count:,} hosts could not authenticate to this collector."
                    facts = {"example": run[0].summary}
                    fix = f"{LOCKED_OUT_FIX} {run[0].fix}"
                    new = Finding(_UNPROVEN, run[0].severity, summary, facts, fix)
                    self._add(replace(new, host=manager), run)

    def _blame_rejections(self) -> None:
        """A collector that is sound, and turns several hosts away, is behind a firewall."""
        failed = [e for e in self._all if (e.id, _how(e)) == ("collector_unreachable", "failed")]
        for manager in self._managers:
            its = (each for each in failed if each.peers[:1] == [manager] != [each.host])
            for run in runs_of(each for each in its if not self._causes_of(each)):
                if len({e.host for e in run}) > 1 and not self._during(run[0], self._on[manager]):
                    cause = _cut_of(manager, run)
                    self._add(replace(cause, fix=PATH_FIXES[REFUSED]), run)

    def _add(self, cause: Finding, echoes: list[Finding]) -> Finding:
        cause.first = min(map(start_of, echoes))
        cause.last = max(echoes, key=end_of).last
        self._all.append(cause)
        self._on[cause.host].append(cause)
        self._links += [(cause, each) for each in echoes]
        return cause

    def _causes_of(self, echo: Finding) -> list[Finding]:
        here = self._during(echo, self._on[echo.host])
        causes = [each for each in here if echo.id in {its.id for its in each.echoes}]
        peers = echo.peers or (self._managers if echo.id == "negotiator_missing" else ())
        there = self._during(echo, (e for peer in peers[:10] for e in self._on.get(peer, ())))
        if echo.id in _FAILED_CALLS:
            cuts = self._during(echo, self._cuts[echo.host])
            causes += [
                cut
                for cut in cuts
                if not peers or not {cut.host, *cut.peers}.isdisjoint(set(peers) - {echo.host})
            ]
            causes += [each for each in there if stopped_by(each) and each.id not in CUTS]
        if echo.subject == UNLISTED or echo.id == "jobs_lost":
            causes += [each for each in here if each.severity == CRITICAL]
        if echo.id == "daemon_silent":  # A daemon waits for a collector that is stuck.
            stuck = (e for e in here if (e.id, e.severity) == ("collector_unreachable", CRITICAL))
            causes += stuck
        if echo.id == "jobs_lost":
            causes += [each for each in (*here, *there) if each.id == _CRASH and stopped_by(each)]
            cut_off = (each for each in here if each.id == "jobs_stranded")
            causes += [each for each in cut_off if not set(each.peers).isdisjoint(peers)]
        if (echo.id, echo.subject) == ("receiver_stalled", "sender"):
            causes += [each for each in there if each.id == echo.id]
        if echo.id == _UNPROVEN:
            causes += [each for each in (*here, *there) if each.id == "clock_skewed"]
            causes += [each for each in here if each.fix.startswith(LOCKED_OUT_FIX)]
            if not echo.peers:  # The log names no caller.
                causes += self._during(echo, self._refused_by[echo.host])
        # The host that cannot prove itself is at fault, and so is the host that denies.
        if (echo.id, _how(echo)) in {(_UNPROVEN, "incoming"), (_DENIED, "failed")}:
            causes += [each for each in there if each.id == echo.id and _how(each) != _how(echo)]
        return causes


def stopped_by(episode: Finding) -> set[str]:
    """A crash that was over before anyone looked has stopped its daemon too."""
    is_crash = episode.id == _CRASH and episode.subject in {"master", "schedd", "startd"}
    return {*episode.stops, *[episode.subject] * is_crash}


def _at_home(episode: Finding) -> Finding:
    if episode.subject != UNLISTED or not episode.peers:
        return episode
    return replace(episode, host=episode.peers[0], peers=[episode.host])


def _wrong_address(host: str, cuts: list[Finding], nodes: Mapping[str, Node]) -> Finding | None:
    """Only calls to it failed, and only at other addresses than the one that it calls from."""
    own = nodes[host].get("calls_from", "") if host in nodes else ""
    called = sorted({address for each in cuts if each.calls for address in each.calls.peers})
    is_elsewhere = all(each != own and (":" in each) == (":" in own) for each in called)
    if not (own and is_elsewhere) or any(e.host == host or e.id == "path_mtu" for e in cuts):
        return None
    callers = sorted({each.host for each in cuts})
    summary = (
        f"This host advertises {_few(called)}, where {_few(callers)} could not reach it. It calls"
        f" its collector from {own}."
    )
    fix = f"If that interface was down or filtered, mend that. Otherwise: {INTERFACE_FIX}"
    facts = {"advertised": called, "calls_from": own}
    return Finding(
        "address_unusable", CRITICAL, summary, facts, fix, peers=callers, stops=[PACKETS], host=host
    )


def _cut_of(host: str, cuts: list[Finding]) -> Finding:
    callers = sorted({each.host for each in cuts} - {host})
    called = sorted({each.peers[0] for each in cuts} - {host})
    example = next((each for each in cuts if each.id == "path_mtu"), cuts[0])
    others = sorted({*callers, *called})
    failed = "got no answer" if _how(example) == "dropped" else "were turned away"
    id_, fix = example.id if example.id in CUTS else "path_broken", example.fix
    if id_ == "path_mtu":
        summary = f"Small packets passed between this host and {_few(others)}, and large ones not."
    elif called and (callers or called[1:]):
        id_, fix = CUT_OFF, _CUT_OFF_FIX
        summary = f"This host was cut off: no packets passed between it and {_few(others)}."
    elif called:
        summary = f"This host's calls to {_few(called)} {failed}."
    else:
        summary = f"Calls from {_few(callers)} to this host {failed}."
    facts = {"paths": counted(len(cuts), "path"), "example": example.summary, **example.evidence}
    is_mild = all(each.id == "peer_unreachable" for each in cuts)  # Its echoes may raise it.
    severity: Severity = WARNING if is_mild else CRITICAL
    return Finding(id_, severity, summary, facts, fix, peers=others, stops=[PACKETS], host=host)


def _few(hosts: list[str]) -> str:
    return name_a_few(hosts, 3)


def _how(episode: Finding) -> str:
    return episode.calls.how if episode.calls else ""
