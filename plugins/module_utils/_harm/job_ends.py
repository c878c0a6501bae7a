"""Whether a change is to blame for how jobs have ended since. No I/O.

On a real pool some always end badly, and in clusters, so a count alone proves nothing.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from .._text import printable
from .job_runs import Cause, Run

_LATELY, _USUALLY = 10, 200  # runs
_LAST_FEW = 3  # runs of one worker or cluster, which tell whether it was failing already
_LEAST_SHARE = 0.01  # of bad ends, that any pool is taken to have
_CHANCE = 0.001  # of so many bad ends with nothing changed, below which we take the blame


class Verdict(NamedTuple):
    harm: str = ""  # what was seen
    is_open: bool = False  # Runs that have yet to end could change it.


def judge(before: Sequence[Run], since: Sequence[Run], *, has_new_policy: bool) -> Verdict:
    causes = {Cause.CRASH, Cause.CUT_OFF} | ({Cause.POLICY} if has_new_policy else set())
    is_old_trouble = _old_trouble(before, causes)
    since = [each for each in since if not is_old_trouble(each)]
    bad = [each for each in since if each.cause in causes]
    earlier = [each.cause in causes for each in before if not is_old_trouble(each)][-_USUALLY:]
    shares = (sum(part) / (len(part) + 1) for part in (earlier[-_LATELY:], earlier))
    if len(bad) < 2 or _chance_of(len(bad), len(since), max(_LEAST_SHARE, *shares)) > _CHANCE:
        return Verdict(is_open=bool(bad))
    is_one_users = len({each.user for each in bad}) == 1 and not has_new_policy
    others = _other_clusters_beside(bad, since) if is_one_users else []
    if any(each.began > bad[0].ended for each in others):
        return Verdict(is_open=True)
    return Verdict(
        f"{len(bad):,} of {len(since):,} job runs ended badly, against {sum(earlier)} of"
        f' the {len(earlier)} before it, as in "{printable(bad[0].line)}"',
        is_open=bool(others),
    )


def _old_trouble(before: Sequence[Run], causes: Collection[Cause]) -> Callable[[Run], bool]:
    """A test for the failures of a worker or a cluster that was failing before the change."""
    by_worker: dict[str, list[bool]] = defaultdict(list)
    by_cluster: dict[str, list[bool]] = defaultdict(list)
    # A run that its owner or a policy ended does not show whether it would have finished.
    for each in (run for run in before if run.cause is Cause.FINISHED or run.cause in causes):
        by_worker[each.worker].append(each.cause is Cause.CUT_OFF)
        by_cluster[each.cluster].append(each.cause in causes)
    workers = {name for name, failed in by_worker.items() if any(failed[-_LAST_FEW:])}
    clusters = {name for name, failed in by_cluster.items() if sum(failed[-_LAST_FEW:]) > 1}

    def is_old_trouble(run: Run) -> bool:
        if run.cause is Cause.CUT_OFF and run.worker and run.worker in workers:
            return True
        return run.cause in causes and bool(run.job) and run.cluster in clusters

    return is_old_trouble


def _other_clusters_beside(bad: Sequence[Run], since: Sequence[Run]) -> list[Run]:
    """Their finished runs on the same workers. What we break, we break for every cluster."""
    clusters, workers = {each.cluster for each in bad}, {each.worker for each in bad}
    return [
        each
        for each in since
        if each.cause is Cause.FINISHED and each.worker in workers and each.cluster not in clusters
    ]


def _chance_of(least: int, tries: int, share: float) -> float:
    """The binomial distribution's tail."""

    def chance(hits: int) -> float:
        ways = math.lgamma(tries + 1) - math.lgamma(hits + 1) - math.lgamma(tries - hits + 1)
        return math.exp(ways + hits * math.log(share) + (tries - hits) * math.log1p(-share))

    return sum(map(chance, range(least, tries + 1)))
