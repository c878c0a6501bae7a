"""Tells the failed and denied logins that still stand from those whose fault has been mended."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from ..._node.sockets import ESTABLISHED
from ..evidence import Evidence
from ..failed_calls import failed_logins, is_accepted_since
from ..logs.bursts import Burst, coinciding, last_time
from ..pool.registration import Registration, Verdict
from ..registration_faults import is_welcome_everywhere

OWN_CLUES = ("kerberos_error", "file_unsafe")
_SAME_MOMENT = 2
_ONE_FOR_EACH_JOB = ("shadow", "starter", "gridmanager")  # The start of another mends nothing.


class Lines(NamedTuple):
    standing: list[Burst]
    mended: list[Burst]

    @property
    def shown(self) -> list[Burst]:
        """A fault that stands is told without the lines of one that is over."""
        return self.standing or self.mended


def own_failures(evidence: Evidence) -> Lines:
    """Of this host's daemons, which could not prove who they are."""
    lines, since = failed_logins(evidence), _Since(evidence)
    # A daemon asks for a token after a denial too, and whatever the pool's methods are.
    if not evidence.seen("we_are_unproven", "methods_failed", "we_are_denied"):
        lines = evidence.seen("token_wanted")
    named = _split([each for each in lines if each.host], since.is_own_failure_over)

    def is_over(line: Burst) -> bool:
        """A line that names no peer goes with the one beside it that does."""
        if _beside(line, named.standing):
            return False
        is_of_an_update = line.daemon in {"master", "startd"}
        return (
            bool(_beside(line, named.mended))
            or since.is_refreshed(line)
            or (is_of_an_update and _rule_out(evidence.registrations or [], Verdict.UNPROVEN))
        )

    rest = _split([each for each in lines if not each.host], is_over)
    return _less_the_accepted(evidence, named.standing + rest.standing, named.mended + rest.mended)


def own_denials(evidence: Evidence) -> Lines:
    """Of this host's daemons, by a peer that the log does not name."""
    updates, since = evidence.seen("update_failed"), _Since(evidence)
    collectors = {e.address.host for e in evidence.registrations or () if e.address}

    def is_over(line: Burst) -> bool:
        called = {each.host for each in _beside(line, updates)}
        asked = [e for e in evidence.registrations or () if e.address and e.address.host in called]
        return since.is_refreshed(line) or (
            called <= collectors and _rule_out(asked, Verdict.DENIED)
        )

    return _less_the_accepted(evidence, *_split(evidence.seen("we_are_denied"), is_over))


def callers_failures(evidence: Evidence, lines: list[Burst]) -> Lines:
    return _split(lines, _Since(evidence).is_callers_failure_over)


def refusals_here(evidence: Evidence, lines: list[Burst]) -> Lines:
    """A daemon keeps its policy, its access lists and its map until it reads its settings again."""
    return _split(lines, _Since(evidence).is_refreshed)


def without_mended_updates(evidence: Evidence) -> list[Burst]:
    """The log's lines, less the failed updates that went with a fault which is over."""
    failures, denials = own_failures(evidence), own_denials(evidence)
    mended = failures.mended + denials.mended
    other_causes = evidence.seen("refused", "timed_out", "no_route")
    other_causes += failures.standing + denials.standing

    def is_over(update: Burst) -> bool:
        causes = _beside(update, mended)
        has_ended = bool(causes) and (update.last or 0) <= last_time(causes) + _SAME_MOMENT
        return has_ended and not _beside(update, other_causes)

    return [e for e in evidence.bursts if e.signature != "update_failed" or not is_over(e)]


class _Since:
    """What has happened on this host since a line was logged."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._clues = evidence.seen(*OWN_CLUES)
        self._refreshed: dict[str, float] = {}  # by daemon
        for each in evidence.seen("listening", "reconfigured"):
            self._refresh(each.daemon, each.last or 0)
        for daemon in evidence.daemons or ():
            self._refresh(daemon.name, evidence.now - daemon.age - 1)
        if evidence.daemons == []:  # Those that logged have gone, and the next will start afresh.
            self._refresh("master", math.inf)
        self._heard: dict[tuple[str, str], float] = {}  # by daemon and peer
        for link in evidence.connections:
            if link.state == ESTABLISHED and (name := evidence.daemon_with(link)):
                key, moment = (name, link.remote.host), evidence.now - link.silent_seconds
                self._heard[key] = max(moment, self._heard.get(key, 0))

    def _refresh(self, daemon: str, moment: float) -> None:
        if not daemon.startswith(_ONE_FOR_EACH_JOB):
            self._refreshed[daemon] = max(moment, self._refreshed.get(daemon, 0))

    def is_refreshed(self, line: Burst) -> bool:
        """Whether its daemon has started, or read its settings, and has not logged it again."""
        moment = max(self._refreshed.get(each, 0) for each in (line.daemon, "master"))
        # Times are cut to the second. On a live host, the login that is tried settles a tie.
        is_live = self._evidence.registrations is not None
        return line.last is not None and (moment >= line.last if is_live else moment > line.last)

    def is_callers_failure_over(self, line: Burst) -> bool:
        return self.is_refreshed(line) or self._has_new_credentials(line) or self._has_met(line)

    def is_own_failure_over(self, line: Burst) -> bool:
        asked = [
            each
            for each in self._evidence.registrations or ()
            if "with collector " in line.sample
            and line.host in {each.collector.host, each.address and each.address.host}
        ]
        if asked:  # What that collector has just answered says more than the log.
            return self.is_refreshed(line) or _rule_out(asked, Verdict.UNPROVEN)
        was_own_fault = bool(_beside(line, self._clues))
        return self.is_callers_failure_over(line) or (
            was_own_fault and is_welcome_everywhere(self._evidence)
        )

    def _has_new_credentials(self, line: Burst) -> bool:
        credentials = self._evidence.credentials
        return bool(credentials and line.last and credentials.changed > line.last + 1)

    def _has_met(self, line: Burst) -> bool:
        """A daemon hangs up at once after a failed login, so a peer that stays has logged in."""
        heard = self._heard.get((line.daemon, line.host), 0)
        return self._evidence.has_gone_quiet([line]) and heard > (line.last or 0) + _SAME_MOMENT


def _split(lines: list[Burst], is_over: Callable[[Burst], bool]) -> Lines:
    verdicts = [(each, is_over(each)) for each in lines]
    return Lines([e for e, over in verdicts if not over], [e for e, over in verdicts if over])


def _less_the_accepted(evidence: Evidence, standing: list[Burst], mended: list[Burst]) -> Lines:
    is_accepted = bool(standing) and is_accepted_since(evidence, standing)
    return Lines([], mended + standing) if is_accepted else Lines(standing, mended)


def _beside(line: Burst, others: list[Burst]) -> list[Burst]:
    return coinciding([each for each in others if each.log == line.log], [line])


def _rule_out(asked: list[Registration], fault: Verdict) -> bool:
    """Whether the collectors' answers do. An ad that is missing may be held up by that fault."""

    def is_ruled_out(each: Registration) -> bool:
        if each.verdict is Verdict.UNKNOWN:
            return each.login.is_authorized
        return each.verdict not in {fault, Verdict.UNLISTED}

    return bool(asked) and all(map(is_ruled_out, asked))
