"""What the probes of one peer show: a cut, a delay or a loss."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._cedar.sinful import Address
from ..._probe.half_open import RESENT_AFTER, Answer
from ..._probe.prober import ANSWERED, DROPPED, REFUSED
from ..findings import WARNING, Calls, Finding
from ..path_fixes import PATH_FIXES
from .episodes import CONFIRMED

_FOLLOWED_UP = 150  # probes in a row that must be answered before a miss is forgotten
_LOSSY_ROUNDS, _LOSSY_SHARE = 4, 0.02
_SLOWER_BY, _SLOWER_TIMES = 0.1, 3
_BECOMES_USUAL = 3600  # seconds after which a longer round trip is the path's own
_MAX_ROUNDS = 60


class _Round(NamedTuple):
    time: float
    sent: int
    lost: int


class Path:
    def __init__(self, address: Address) -> None:
        self.address, self.has_answered = address, False
        self.cut_since: float | None = None
        self._miss, self._missed = Answer(DROPPED), 0
        self._rounds: deque[_Round] = deque(maxlen=_MAX_ROUNDS)  # since a probe was lost
        self._answered_in_a_row = 0
        self._usual, self._latest = float("inf"), 0.0
        self._slow_since: float | None = None

    @property
    def is_in_doubt(self) -> bool:
        return bool(self.cut_since or self._slow_since or self._rounds)

    @property
    def needs_many_probes(self) -> bool:
        """To tell a loss from a cut, and to measure it. One is enough to see that a cut lasts."""
        return bool(self._rounds) and self._missed <= _FOLLOWED_UP / 3

    @property
    def is_refused(self) -> bool:
        return bool(self.cut_since) and self._miss.outcome == REFUSED

    def take(self, answers: Sequence[Answer], sent_at: float) -> None:
        answered = [each for each in answers if each.outcome == ANSWERED]
        # One late answer may be a loss. When all are late, it is a delay.
        is_late = all(each.seconds > RESENT_AFTER for each in answered)
        is_delayed = is_late and (len(answered) > 1 or self._slow_since)
        lost = sum(e.outcome != ANSWERED or (e.was_resent and not is_delayed) for e in answers)
        # A cut counts as one loss, so only a path that keeps coming and going is lossy for it.
        if not self.cut_since and (lost or self._rounds):
            self._rounds.append(_Round(sent_at, len(answers), lost))
        self._answered_in_a_row = 0 if lost else self._answered_in_a_row + len(answers)
        if self._answered_in_a_row >= _FOLLOWED_UP:
            self._rounds.clear()
        if not answered:
            self.cut_since, self._miss = self.cut_since or sent_at, answers[-1]
            self._missed += len(answers)
            return
        if self.cut_since and sent_at - self.cut_since > CONFIRMED:
            self._rounds.clear()
        self.has_answered, self.cut_since, self._missed = True, None, 0
        self._time([each.seconds for each in answered if each.seconds], sent_at)

    def _time(self, round_trips: list[float], sent_at: float) -> None:
        if not round_trips:
            return
        self._latest = min(round_trips)
        is_slow = self._latest > max(self._usual + _SLOWER_BY, _SLOWER_TIMES * self._usual)
        self._slow_since = (self._slow_since or sent_at) if is_slow else None
        is_usual = self._slow_since and sent_at - self._slow_since > _BECOMES_USUAL
        self._usual = self._latest if is_usual else min(self._usual, self._latest)

    def findings(self) -> Iterator[Finding]:
        if self.cut_since:
            address, outcome, error = self.address, self._miss.outcome, self._miss.error
            if outcome == REFUSED:
                summary = f"Calls are refused at {address}."
            else:
                summary = f"Nothing answers at {address}{f' ({error})' if error else ''}."
            cut = path_finding("path_broken", address, summary, {"probe": outcome}, self.cut_since)
            cut.fix = PATH_FIXES[outcome]
            cut.calls = Calls("failed" if outcome == REFUSED else "dropped", "", cut.peers)
            yield cut
        yield from self._delay()
        yield from self._loss()

    def _delay(self) -> Iterator[Finding]:
        if self._slow_since and not self.cut_since:
            latest, usual = 1000 * self._latest, 1000 * self._usual
            summary = (
                f"A round trip to {self.address} takes {latest:,.0f} ms, and took {usual:.1f}."
            )
            facts = {"round_trip_ms": round(latest), "usual_ms": round(usual, 1)}
            yield path_finding("path_slow", self.address, summary, facts, self._slow_since)

    def _loss(self) -> Iterator[Finding]:
        lossy = [each for each in self._rounds if each.lost]
        counted = [each for each in self._rounds if lossy and each.time <= lossy[-1].time]
        sent, lost = sum(each.sent for each in counted), sum(each.lost for each in counted)
        if len(lossy) >= _LOSSY_ROUNDS and lost >= _LOSSY_SHARE * sent:
            summary = f"{lost / sent:.0%} of {sent} probes to {self.address} were lost."
            facts = {"probes": sent, "lost": lost, "loss_percent": round(100 * lost / sent, 1)}
            found = path_finding("path_lossy", self.address, summary, facts, lossy[0].time)
            found.last = lossy[-1].time
            yield found


def path_finding(
    finding_id: str, address: Address, summary: str, facts: Mapping[str, object], since: float
) -> Finding:
    return Finding(
        finding_id,
        WARNING,
        summary,
        {"address": str(address), **facts},
        PATH_FIXES[DROPPED] if finding_id == "path_broken" else "",
        calls=Calls("dropped", "", (address.host,)),
        first=since,
        lines=[summary],
    )
