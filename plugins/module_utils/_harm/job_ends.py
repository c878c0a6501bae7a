"""Whether jobs end badly more often than they did, from the schedd's log or the startd's. No I/O.

On a real pool some always do, so one bad end proves nothing.
"""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from .._text import printable

_END = re.compile(
    r"(?:Shadow|Starter) pid \d+ (?:for job \S+ )?"
    r"(?:(?:exited with status|reports job exit reason) (\d+)|died.*)"
    r"|State change: (?:PREEMPT|SUSPEND|WANT_HOLD) is TRUE"
)
# A starter's 0, and a shadow's words for a job that ended by itself or was removed.
_SOUND = {"0", "100", "102", "103", "113", "115"}
_LATELY, _USUALLY = 10, 200  # ends
_LEAST_SHARE = 0.01  # of bad ends, that any pool is taken to have
_CHANCE = 0.001  # of so many bad ends with nothing changed, below which we take the blame


class Ends(NamedTuple):
    bad: list[str]
    total: int


def ends_in(log: str, last: int = 0) -> Ends:
    found = list(_END.finditer(log))[-last:]
    return Ends([each[0] for each in found if each[1] not in _SOUND], len(found))


def harm_to_jobs(before: str, since: str) -> str:
    """What was seen, or nothing."""
    now = ends_in(since)
    if len(now.bad) < 2:
        return ""
    earlier = [ends_in(before, last) for last in (_LATELY, _USUALLY)]
    share = max(_LEAST_SHARE, *(len(each.bad) / (each.total + 1) for each in earlier))
    if _chance_of(len(now.bad), now.total, share) > _CHANCE:
        return ""
    return (
        f"{len(now.bad):,} of {now.total:,} job runs ended badly, against {len(earlier[-1].bad)} of"
        f' the {earlier[-1].total} before it, as in "{printable(now.bad[0])}"'
    )


def _chance_of(least: int, tries: int, share: float) -> float:
    """The binomial distribution's tail."""

    def chance(hits: int) -> float:
        ways = math.lgamma(tries + 1) - math.lgamma(hits + 1) - math.lgamma(tries - hits + 1)
        return math.exp(ways + hits * math.log(share) + (tries - hits) * math.log1p(-share))

    return sum(map(chance, range(least, tries + 1)))
