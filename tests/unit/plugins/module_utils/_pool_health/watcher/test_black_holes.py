"""A simulated queue, whose free slots take the next job at once, as a claim does."""

import heapq
import itertools
import random

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.records import (
    Attempt,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.watcher import (
    black_holes,
)


def accused(fails, seed=0, workers=4, seconds=900, longest=30, owners=1):
    """When each was named. `fails` takes a job's number and worker, a time and dice."""
    dice, holes, named = random.Random(seed), black_holes.BlackHoles(), {}
    slots = [(dice.uniform(0, 20), f"w{n // 4}", n, None) for n in range(4 * workers)]
    heapq.heapify(slots)
    for number in itertools.count():
        now, worker, slot, ended = heapq.heappop(slots)
        if now > seconds:
            return named
        if ended:
            holes.take(ended, ended.owner)
        running = (
            (run._replace(end=None, exit_code=0, outcome=""), run.owner) for *_, run in slots if run
        )
        for machine, _finding in holes.sightings(running, now):
            named.setdefault(machine, now)
        is_failure = fails(number, worker, now, dice)
        end = now + (1 if is_failure else dice.uniform(20, longest))
        run = Attempt(
            f"1.{number}", now, worker, "", end, "finished", owner=f"user{number % owners}"
        )
        heapq.heappush(
            slots, (end, worker, slot, run._replace(executing=now, exit_code=int(is_failure)))
        )
    raise AssertionError


@pytest.mark.parametrize(("holes", "workers"), [(["w1"], 4), (["w1", "w2", "w3"], 40)])
def test_black_holes_are_named_within_a_minute(holes, workers):
    named = accused(lambda _n, worker, now, _dice: worker in holes and now > 200, 1, workers, 300)
    assert sorted(named) == holes
    assert max(named.values()) < 260


def test_one_is_named_among_long_jobs():
    named = accused(
        lambda _n, worker, _now, _dice: worker == "w1", seconds=90, longest=9000, owners=2
    )
    assert list(named) == ["w1"]


def test_a_fault_of_all_users_jobs_does_not_blame_the_first_worker_with_a_free_slot():
    assert accused(lambda number, *_: number % 80 >= 40, 113, 2, 1200, 100, owners=2) == {}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "fails",
    [
        lambda _n, _worker, _now, _dice: True,
        lambda _n, _worker, _now, dice: dice.random() < 0.1,
        lambda _n, _worker, _now, dice: dice.random() < 0.6,
        lambda _n, _worker, _now, dice: dice.random() < 0.9,
        lambda number, _worker, _now, _dice: number % 100 > 60,
    ],
)
@pytest.mark.parametrize("longest", [30, 3000])
def test_jobs_that_are_broken_wherever_they_run_blame_no_worker(fails, seed, longest):
    assert accused(fails, seed, seconds=600, longest=longest) == {}
