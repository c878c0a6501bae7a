"""Sorts this host's failed connections into those to a collector and those to other peers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from .._cedar.sinful import Address
from .evidence import Evidence
from .findings import THIS_HOST, Calls, Echoes
from .host.tcp import SYN_SENT
from .logs.bursts import Burst, by_host, coinciding, is_lasting, last_time, line_count
from .registration_faults import is_settled, is_welcome_everywhere

UNANSWERED = ("timed_out", "no_route")
_UNANSWERED_SYNS = 2
_KEEPS_HANGING_UP = 10  # logins, over a minute or more


@dataclass
class FailedCalls:
    lines: list[Burst] = field(default_factory=list)
    dialling: set[str] = field(default_factory=set)  # the daemons that wait for an answer now
    unawaited: list[Burst] = field(default_factory=list)  # messages that were not sent

    @property
    def schedd_seconds(self) -> int:
        """For how long it blocked. It does not for a message, such as a request for a claim."""
        seconds = 0
        for each in self.lines:
            if "sched" in each.log.lower():
                messages = [line for line in self.unawaited if line.log == each.log]
                awaited = max(0, each.count - line_count(coinciding(messages, [each])))
                seconds += each.amount * awaited // each.count
        return seconds


def calls_to_collectors(evidence: Evidence) -> dict[Address, FailedCalls]:
    updates = evidence.seen("update_failed", "query_failed")
    # A failed query names the collector, and only the line before it has the address.
    by_name = coinciding(evidence.seen("refused"), evidence.seen("collector_call_failed"))
    calls = {_address(each): FailedCalls() for each in updates or by_name}
    for each in updates + evidence.seen("refused", *UNANSWERED):
        if _address(each) in calls:
            calls[_address(each)].lines.append(each)
    for address, daemon in _dialling(evidence):
        if address in calls:
            calls[address].dialling.add(daemon)
    return calls


def collectors_that_hung_up(evidence: Evidence, lines: list[Burst]) -> set[Address]:
    """Those that took the connection, and whose updates failed with these lines."""
    return {
        address
        for address, calls in calls_to_collectors(evidence).items()
        if coinciding(calls.lines, lines)
        and not any(each.signature in {"refused", *UNANSWERED} for each in calls.lines)
    }


def failed_updates(evidence: Evidence, lines: list[Burst]) -> Echoes:
    """The findings about collectors that the fault in these lines explains."""
    hosts = {each.host for each in collectors_that_hung_up(evidence, lines)}
    subjects = {THIS_HOST if host in evidence.own_hosts() else host for host in hosts}
    return frozenset(("collector_unreachable", subject) for subject in subjects)


def failed_logins(evidence: Evidence) -> list[Burst]:
    """Without those to a peer that stalled for a moment, or hung up now and then."""
    lines = evidence.seen("we_are_unproven", "methods_failed")
    broken = [each for each in lines if is_broken_off(evidence, each)]
    if not is_lasting(broken, _KEEPS_HANGING_UP):
        lines = [each for each in lines if each not in broken]
    return lines if is_lasting(lines) else [s for s in lines if not has_timed_out(evidence, s)]


def is_broken_off(evidence: Evidence, logins: Burst) -> bool:
    """HTCondor logs a login to a peer that is stopped in the middle of it as one that failed."""
    breaks = [each for each in evidence.seen("login_broken") if each.log == logins.log]
    is_all = line_count(coinciding(breaks, [logins])) >= logins.count
    return logins.signature == "we_are_unproven" and is_all and not has_timed_out(evidence, logins)


def has_timed_out(evidence: Evidence, logins: Burst) -> bool:
    """HTCondor logs a login to a peer that stalls in the words of one that was refused."""
    silences = [
        each
        for each in evidence.seen("went_silent", "collector_silent", "login_stalled")
        if each.log == logins.log and len({each.host, logins.host} - {""}) <= 1
    ]
    # The time also runs out while this end waits for its KDC.
    errors = [each for each in evidence.seen("kerberos_error") if each.log == logins.log]
    has_no_kdc = any("KDC" in each.sample for each in coinciding(errors, [logins]))
    return not has_no_kdc and line_count(coinciding(silences, [logins])) >= logins.count


def is_accepted_since(evidence: Evidence, lines: list[Burst]) -> bool:
    """A collector keeps a daemon's connection open only once it has accepted its update."""
    collectors = collectors_that_hung_up(evidence, lines)
    named = by_host(lines).keys() - {""}
    is_pools = bool(named) and named <= _collectors_of_the_pool(evidence, lines)
    if (collectors or is_pools) and is_welcome_everywhere(evidence):
        return True
    return bool(collectors) and all(
        {(each.daemon, port) for each in lines} <= evidence.answered_since(host, last_time(lines))
        for host, port in collectors
    )


def _collectors_of_the_pool(evidence: Evidence, lines: list[Burst]) -> set[str]:
    """Those that are configured now, and those that these lines show to have been."""
    called = by_host(each for each in lines if "with collector " in each.sample)
    former = {host for host, calls in called.items() if is_settled(evidence, calls)}
    return former | {each.collector.host for each in evidence.registrations or ()}


def calls_in(how: Literal["failed", "incoming"], lines: list[Burst]) -> Calls:
    is_collectors = all(each.daemon.startswith("collector") for each in lines)
    daemon = "collector" if how == "incoming" and is_collectors else ""
    return Calls(how, daemon, tuple(filter(None, by_host(lines))))


def lines_about_peers(evidence: Evidence, *signatures: str) -> list[Burst]:
    collectors = calls_to_collectors(evidence)
    return [each for each in evidence.seen(*signatures) if _address(each) not in collectors]


def unanswering_peers(evidence: Evidence) -> dict[str, FailedCalls]:
    failed = by_host(lines_about_peers(evidence, *UNANSWERED))
    peers = {host: FailedCalls(lines) for host, lines in failed.items()}
    for host, lines in by_host(lines_about_peers(evidence, "connect_retried")).items():
        if host in peers or is_lasting(lines, at_least=3):
            peers.setdefault(host, FailedCalls()).lines += lines
    collectors = calls_to_collectors(evidence)
    for address, daemon in _dialling(evidence):
        if address not in collectors:
            peers.setdefault(address.host, FailedCalls()).dialling.add(daemon)
    for host, lines in by_host(evidence.seen("claim_failed", "message_unsent")).items():
        if host in peers:
            peers[host].unawaited = lines
    return peers


def _dialling(evidence: Evidence) -> list[tuple[Address, str]]:
    return [
        (each.remote, daemon)
        for each in evidence.connections
        if each.state == SYN_SENT and each.retries >= _UNANSWERED_SYNS
        if (daemon := evidence.daemon_with(each))
    ]


def _address(line: Burst) -> Address:
    return Address(line.host, int(line.detail or 0))
