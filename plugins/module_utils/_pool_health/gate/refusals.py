"""What a worker refuses, for how long, and how its startd is told."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..._pool_watch.gate import REFUSES
from ..._probe.services import Need

LEASE = 60  # seconds for which a startd believes what was written
ALL_JOBS, EVERY_JOB = "all jobs", "true"
_FIRST_HOLD, _LONGEST_HOLD, _FORGOTTEN = 5, 300, 600
# The collector's copy of an ad can be minutes old, so there the lease is judged as of its writing.
_CLOCK = "(MY.LastHeardFrom =?= undefined ? time() : MY.MyCurrentTime)"
# A site's PREEMPT, SUSPEND or IS_OWNER may be built on START. So the gate is not there for a job
# that runs, for a part of a parallel job that has its claim, or where there is no job to judge.
_IS_A_NEW_JOB = (
    "TARGET.JobUniverse =!= undefined && (MY.LastHeardFrom =!= undefined"
    ' || (MY.State =!= "Claimed" && MY.State =!= "Preempting")'
    ' || (MY.Activity =?= "Idle" && TARGET.JobUniverse =!= 11))'
)
# If the negotiator saw this name, it would match each job by itself, and not like jobs together.
_JOB_ID = 'eval(TARGET.JobUniverse =?= undefined ? "undefined" : "TARGET.GlobalJobId")'


class Refusal(NamedTuple):
    jobs: str  # in words
    why: str
    since: float
    test: str  # a ClassAd expression for those jobs


def of_a_need(number: int, need: Need, why: str, since: float) -> Refusal:
    service = need["service"]
    if not need["jobs"]:
        return Refusal(ALL_JOBS, f"{service} {why}", since, EVERY_JOB)
    return Refusal(f"jobs that need {service}", f"it {why}", since, f"MY.PoolnetNeed{number}")


def of_a_schedd(name: str, why: str, since: float) -> Refusal:
    test = f'split({_JOB_ID}, "#")[0] == {json.dumps(name, ensure_ascii=False)}'
    return Refusal(f"the jobs of {name}", why, since, test)


def of_an_owner(owner: str, why: str, since: float) -> Refusal:
    test = f"TARGET.Owner == {json.dumps(owner, ensure_ascii=False)}"
    return Refusal(f"the jobs of {owner}", why, since, test)


class Latch:
    """A refusal outlasts its reason by a while, which doubles each time that it comes back soon."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[Refusal, float, float]] = {}  # when last seen, and its hold

    def take(self, reasons: Iterable[Refusal], moment: float) -> list[Refusal]:
        for each in reasons:
            known, seen, hold = self._held.get(each.test, (each, moment, _FIRST_HOLD))
            if moment - seen > hold:
                known, hold = each, min(_LONGEST_HOLD, 2 * hold)
            self._held[each.test] = each._replace(since=known.since), moment, hold
        self._held = {k: held for k, held in self._held.items() if moment - held[1] < _FORGOTTEN}
        return [each for each, seen, hold in self._held.values() if moment - seen <= hold]


def gate_ad(refusals: Sequence[Refusal], needs: Sequence[Need], now: float) -> str:
    """It always has every attribute, since a startd keeps one that is no longer written."""
    tests = " || ".join(f"({each.test}) =?= true" for each in refusals) or "false"
    is_current = f"{_CLOCK} > {now - LEASE:.0f} && {_CLOCK} < {now + LEASE:.0f}"
    values = {
        "PoolnetClosedTo": json.dumps("; ".join(each.jobs for each in refusals)),
        "PoolnetClosedWhy": json.dumps("; ".join(dict.fromkeys(e.why for e in refusals))[:500]),
        "PoolnetClosedSince": f"{min(e.since for e in refusals):.0f}" if refusals else "undefined",
        **{f"PoolnetNeed{n}": each["jobs"] for n, each in enumerate(needs) if each["jobs"]},
        REFUSES: f"{is_current if refusals else 'false'} && {_IS_A_NEW_JOB} && ({tests})",
    }
    return "".join(f"{name} = {value}\n" for name, value in values.items()) + "-\n"
