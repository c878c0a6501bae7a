"""Finds, for a finding on one host, the finding on another that explains it."""

from __future__ import annotations

from collections.abc import Iterable

from ..._members import Members, all_hosts, server_daemons
from ..._probe.interface import NO_SHARED_FAMILY
from ..._probe.prober import ANSWERED, DROPPED, MTU, REFUSED
from ..findings import CRITICAL, EVERY_DAEMON, INFO, PACKETS, Calls, Finding
from ..fold import Link
from .broken_paths import Broken, path_finding
from .callers import MEMBER_REFUSED
from .probes import OTHER_NETWORK
from .results import Results, diagnoses_in, hosts_by_address

_UNPROVEN, _DENIED, _CLOCK = "authentication_failed", "permission_denied", "clock_skewed"
_EXPIRED = "credential_expired"
# The fix of one of the hosts follows it, which is in the terms of the pool's methods.
LOCKED_OUT_FIX = "The fault is here, not on each host: compare this end of the login with theirs."


class Causes:
    """Adds the findings that only the whole pool shows, and links each finding to its cause."""

    def __init__(
        self, members: Members, results: Results, findings: Iterable[Finding], broken: list[Broken]
    ) -> None:
        self._members, self._results, self._diagnoses = members, results, diagnoses_in(results)
        self.findings: dict[str, list[Finding]] = {host: [] for host in results}
        self.links: list[Link] = []
        for each in findings:
            self.findings[each.host].append(each)
        self._between: dict[frozenset[str], Finding] = {}
        self._losing: dict[str, Finding] = {}  # the ends of paths that lose large packets
        self._host_at = hosts_by_address(results)
        for its in self.findings.values():
            its[:] = [each.as_history() if self._is_over(each) else each for each in its]
        self._add_paths(broken)
        for manager in members["central_manager"]:
            self._add_lock_out(manager)
        for each in (finding for its in self.findings.values() for finding in its):
            is_open = each.severity != INFO and each.id != MEMBER_REFUSED
            if is_open and (cause := self._cause_of(each)):
                self.links.append((cause, each))

    def _add_paths(self, broken: list[Broken]) -> None:
        daemons = server_daemons(self._members)
        alike: dict[tuple[str, str, Finding | None], list[Broken]] = {}
        for each in broken:
            outcome = each.path["outcome"]
            daemon = PACKETS if outcome == DROPPED else daemons.get(each.callee, "startd")
            is_the_paths = outcome in {MTU, NO_SHARED_FAMILY, OTHER_NETWORK}
            cause = None if is_the_paths else self._stopping(each.callee, daemon)
            if outcome in {DROPPED, REFUSED}:
                cause = cause or self._refusing(each.callee, each.caller)
            host = each.harmed if cause else each.blamed
            alike.setdefault((host, outcome, cause), []).append(each)
        for (host, outcome, cause), paths in alike.items():
            finding = self._add(path_finding(host, paths), cause)
            for each in paths:
                self._between[frozenset((each.caller, each.callee))] = finding
                if outcome == MTU:
                    self._losing |= {each.caller: finding, each.callee: finding}
                if each.harmed != host:
                    self._add(path_finding(each.harmed, [each]), finding)

    def _add(self, finding: Finding, cause: Finding | None = None) -> Finding:
        self.findings[finding.host].append(finding)
        self.links += [(cause, finding)] if cause else []
        return finding

    def _peers(self, finding: Finding) -> list[str]:
        """Empty where the address is of no host in the report."""
        addresses = finding.calls.peers if finding.calls else ()
        return [self._host_at.get(each, "") for each in addresses]

    def _find(self, host: str, finding_id: str, how: str = "") -> Finding | None:
        alike = (each for each in self.findings.get(host, ()) if each.id == finding_id)
        return next((each for each in alike if each.severity != INFO and _how(each) == how), None)

    def _stopping(self, host: str, daemon: str) -> Finding | None:
        """What keeps that daemon from answering there. No daemon means any."""
        for finding in self.findings.get(host, ()):
            is_all = EVERY_DAEMON in finding.stops and daemon != PACKETS
            if is_all or any(each.startswith(daemon) for each in finding.stops):
                return finding
        return None

    def _refusing(self, host: str, caller: str) -> Finding | None:
        finding = self._find(host, MEMBER_REFUSED, "incoming")
        return finding if finding and caller in self._peers(finding) else None

    def _add_lock_out(self, manager: str) -> None:
        """When two or more hosts are refused and none is accepted, the collector has changed."""
        others = sorted(self._diagnoses.keys() - set(self._members["central_manager"]))
        found = (self._find(host, _UNPROVEN, "failed") for host in others)
        refused = [each for each in found if each and manager in self._peers(each)]
        is_unexplained = manager in self.findings and not self._own_login_fault(manager)
        if is_unexplained and len(refused) == len(others) > 1:
            summary = f"None of the {len(others):,} other hosts can authenticate to this collector."
            worst = next((each for each in refused if each.severity == CRITICAL), refused[0])
            evidence = {"example": worst.summary}
            fix = f"{LOCKED_OUT_FIX} {worst.fix}"
            self._add(Finding(_UNPROVEN, worst.severity, summary, evidence, fix, host=manager))

    def _own_login_fault(self, host: str) -> Finding | None:
        """What keeps every caller from logging in there."""
        return self._find(host, _UNPROVEN) or self._find(host, _EXPIRED)

    def _is_over(self, finding: Finding) -> bool:
        """A log still has the failed calls between hosts that have just been seen to get on."""
        if finding.id == "peer_unreachable" and not finding.echoes:
            paths = self._results[finding.host]["paths"]
            outcomes = {paths.get(each, {}).get("outcome") for each in self._peers(finding)}
            return outcomes == {ANSWERED}
        if not finding.calls or finding.calls[:2] != ("incoming", "collector"):
            return False
        # Where the log names no caller, it may have been any host.
        peers = map(self._diagnoses.get, self._peers(finding) or all_hosts(self._members))
        return all(each and each["is_welcome"] for each in peers)

    def _cause_of(self, finding: Finding) -> Finding | None:
        if finding.id in {"negotiator_missing", "negotiator_rivalled"}:
            return self._among_managers(finding)
        if finding.id == "daemon_silent":  # It waits for the rest of a message.
            return self._losing.get(finding.host)
        if finding.id == _UNPROVEN:
            is_incoming = _how(finding) == "incoming"
            lock_out = self._own_login_fault(finding.host) if is_incoming else None
            if own := self._find(finding.host, _CLOCK) or lock_out:
                return own
            if is_incoming and not finding.peers:
                return self._refused_by(finding.host)  # The log names no caller.
        if not (calls := finding.calls):
            return None
        causes = [peer and self._cause_on(peer, finding, calls) for peer in self._peers(finding)]
        return causes[0] or None if causes and all(causes) else None

    def _among_managers(self, finding: Finding) -> Finding | None:
        managers = self._members["central_manager"]
        daemons = ("negotiator", "had", "collector") if finding.id == "negotiator_missing" else ()
        stopped = (self._stopping(host, daemon) for daemon in daemons for host in managers)
        paths = (self._between.get(frozenset((finding.host, h))) for h in managers if daemons)
        alike = (self._find(host, finding.id) for host in managers)
        return next(filter(None, (*stopped, *paths, *alike)), None)

    def _cause_on(self, peer: str, finding: Finding, calls: Calls) -> Finding | None:
        if finding.id == _UNPROVEN:
            its = self._own_login_fault(peer)
            if calls.how == "incoming":
                its = (
                    self._find(peer, _UNPROVEN, "failed")
                    or self._find(peer, _EXPIRED, "failed")
                    or its
                )
            return self._find(peer, _CLOCK) or its
        if finding.id == _DENIED:
            return None if calls.how == "incoming" else self._denial_of(finding.host, peer)
        stopping = self._stopping(peer, PACKETS if calls.how == "dropped" else calls.daemon)
        return self._between.get(frozenset((finding.host, peer))) or stopping

    def _refused_by(self, server: str) -> Finding | None:
        found = (self._find(host, _UNPROVEN, "failed") for host in self.findings if host != server)
        return next((each for each in found if each and server in self._peers(each)), None)

    def _denial_of(self, host: str, peer: str) -> Finding | None:
        """The host that denies has the reason, and the setting to change."""
        denials = (f for f in self.findings[peer] if f.id == _DENIED and f.severity != INFO)
        return next((each for each in denials if {host, ""} & set(self._peers(each))), None)


def _how(finding: Finding) -> str:
    return finding.calls.how if finding.calls else ""
