"""Finds, for a finding on one host, the finding on another that explains it."""

from __future__ import annotations

from collections.abc import Iterable

from ...module_utils._pool_health.findings import CRITICAL, INFO, Finding
from ...module_utils._pool_health.interface import EVERY_DAEMON, PACKETS
from ...module_utils._probe.prober import ANSWERED, DROPPED, MTU, REFUSED
from .._paths import NO_SHARED_FAMILY, server_daemons
from .._pool import Members
from .broken_paths import Broken, path_case
from .callers import MEMBER_REFUSED
from .cases import Case, Results, facts_in, hosts_by_address, new_case

_UNPROVEN, _DENIED, _CLOCK = "authentication_failed", "permission_denied", "clock_skewed"
_LOCKED_OUT_FIX = (
    "The fault is here, not on each host: compare this host's signing key in"
    " SEC_PASSWORD_DIRECTORY, its TRUST_DOMAIN and its SEC_*_AUTHENTICATION_METHODS with theirs."
)


class Causes:
    def __init__(self, members: Members, results: Results, cases: Iterable[Case]) -> None:
        self._members, self._results, self._facts = members, results, facts_in(results)
        self.cases: dict[str, list[Case]] = {host: [] for host in results}
        for each in cases:
            self.cases[each.host].append(each)
        self._between: dict[frozenset[str], Case] = {}
        self._losing: dict[str, Case] = {}  # the ends of paths that lose large packets
        self._host_at = hosts_by_address(results)

    def add_paths(self, broken: list[Broken]) -> None:
        daemons = server_daemons(self._members)
        causes: dict[tuple[str, str, Case | None], list[Broken]] = {}
        for each in broken:
            outcome = each.path["outcome"]
            daemon = PACKETS if outcome == DROPPED else daemons.get(each.callee, "startd")
            cause = (
                None if outcome in {MTU, NO_SHARED_FAMILY} else self._stopping(each.callee, daemon)
            )
            if outcome in {DROPPED, REFUSED}:
                cause = cause or self._refusing(each.callee, each.caller)
            causes.setdefault((each.harmed if cause else each.blamed, outcome, cause), []).append(
                each
            )
        for (host, outcome, cause), paths in causes.items():
            case = path_case(host, paths)
            case.cause = cause
            self.cases[host].append(case)
            self._between |= {frozenset((each.caller, each.callee)): case for each in paths}
            for each in paths:
                if outcome == MTU:
                    self._losing |= {each.caller: case, each.callee: case}
                if each.harmed != host:
                    echo = path_case(each.harmed, [each])
                    echo.cause = case
                    self.cases[each.harmed].append(echo)

    def link(self) -> None:
        for manager in self._members["central_manager"]:
            self._add_lock_out(manager)
        for case in (each for cases in self.cases.values() for each in cases):
            if case.cause or case.finding["severity"] == INFO or case.id == MEMBER_REFUSED:
                continue
            if self._is_over(case):
                summary = f"This has passed. {case.finding['summary']}"
                case.finding.update({"severity": INFO, "summary": summary})
            elif (cause := self._cause_of(case)) and cause.root is not case:
                case.cause = cause

    def _peers(self, case: Case) -> list[str]:
        """Empty where the address is of no host in the report."""
        return [self._host_at.get(address, "") for address in case.bearing["hosts"]]

    def _find(self, host: str, finding_id: str, *hows: str) -> Case | None:
        alike = (each for each in self.cases.get(host, ()) if each.id == finding_id)
        faults = (each for each in alike if each.finding["severity"] != INFO)
        return next((each for each in faults if each.bearing["how"] in (hows or ("",))), None)

    def _stopping(self, host: str, daemon: str) -> Case | None:
        """What keeps that daemon from answering there. No daemon means any."""
        for case in self.cases.get(host, ()):
            stops = case.bearing["stops"]
            is_all = EVERY_DAEMON in stops and daemon != PACKETS
            if is_all or any(each.startswith(daemon) for each in stops):
                return case
        return None

    def _refusing(self, host: str, caller: str) -> Case | None:
        case = self._find(host, MEMBER_REFUSED)
        return case if case and caller in self._peers(case) else None

    def _add_lock_out(self, manager: str) -> None:
        """When two or more hosts are refused and none is accepted, the collector has changed."""
        others = self._facts.keys() - set(self._members["central_manager"])
        cases = (self._find(host, _UNPROVEN, "failed") for host in others)
        refused = [each for each in cases if each and manager in self._peers(each)]
        if manager in self.cases and len(refused) == len(others) > 1:
            summary = f"None of the {len(others):,} other hosts can authenticate to this collector."
            evidence = {"example": refused[0].finding["summary"]}
            severity = CRITICAL if _any_is_critical(refused) else refused[0].finding["severity"]
            finding = Finding(_UNPROVEN, severity, summary, evidence, _LOCKED_OUT_FIX)
            self.cases[manager].append(new_case(manager, finding))

    def _is_over(self, case: Case) -> bool:
        """A log still has the failed calls between hosts that have just been seen to get on."""
        if case.id == "peer_unreachable" and not case.finding["echoes"]:
            paths = self._results[case.host].probed["paths"]
            outcomes = {paths.get(each, {}).get("outcome") for each in self._peers(case)}
            return outcomes == {ANSWERED}
        if (case.bearing["how"], case.bearing["daemon"]) != ("incoming", "collector"):
            return False
        peers = [self._facts.get(each) for each in self._peers(case)]
        return bool(peers) and all(facts and facts["is_welcome"] for facts in peers)

    def _cause_of(self, case: Case) -> Case | None:
        if case.id in {"negotiator_missing", "negotiator_rivalled"}:
            return self._among_managers(case)
        if case.id == "daemon_silent":  # It waits for the rest of a message.
            return self._losing.get(case.host)
        if case.id == _UNPROVEN:
            lock_out = (
                self._find(case.host, _UNPROVEN) if case.bearing["how"] == "incoming" else None
            )
            if own := self._find(case.host, _CLOCK) or lock_out:
                return own
            if case.bearing["how"] == "incoming" and not case.bearing["hosts"]:
                return self._refused_by(case.host)  # The log names no caller.
        causes = [peer and self._cause_on(peer, case) for peer in self._peers(case)]
        return causes[0] or None if causes and all(causes) else None

    def _among_managers(self, case: Case) -> Case | None:
        managers = self._members["central_manager"]
        daemons = ("negotiator", "had", "collector") if case.id == "negotiator_missing" else ()
        stopped = (self._stopping(host, daemon) for daemon in daemons for host in managers)
        paths = (self._between.get(frozenset((case.host, host))) for host in managers if daemons)
        alike = (self._find(host, case.id) for host in managers)
        return next(filter(None, (*stopped, *paths, *alike)), None)

    def _cause_on(self, peer: str, case: Case) -> Case | None:
        how = case.bearing["how"]
        if case.id == _UNPROVEN:
            its = self._find(peer, _UNPROVEN, "failed" if how == "incoming" else "")
            return self._find(peer, _CLOCK) or its
        if case.id == _DENIED:
            return None if how == "incoming" else self._denial_of(case.host, peer)
        stopping = self._stopping(peer, PACKETS if how == "dropped" else case.bearing["daemon"])
        return self._between.get(frozenset((case.host, peer))) or stopping

    def _refused_by(self, server: str) -> Case | None:
        cases = (self._find(host, _UNPROVEN, "failed") for host in self.cases if host != server)
        return next((each for each in cases if each and server in self._peers(each)), None)

    def _denial_of(self, host: str, peer: str) -> Case | None:
        """The host that denies has the reason, and the setting to change."""
        denials = (c for c in self.cases[peer] if c.id == _DENIED and c.finding["severity"] != INFO)
        return next((each for each in denials if {host, ""} & set(self._peers(each))), None)


def _any_is_critical(cases: list[Case]) -> bool:
    return any(each.finding["severity"] == CRITICAL for each in cases)
