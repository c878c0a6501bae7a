"""Which changes take the blame for jobs that end badly. The sites scenario has real ones."""

import random

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._harm.job_ends import judge
from ansible_collections.poolnet.htcondor.plugins.module_utils._harm.job_runs import Cause, Run
from ansible_collections.poolnet.htcondor.plugins.module_utils._harm.log_tail import LogTail

CAUSES = {".": Cause.FINISHED, "o": Cause.OWNER, "p": Cause.POLICY, "c": Cause.CUT_OFF}


def runs(ends, *, cluster=1, user="ann", worker="w1"):
    return [Run(f"{cluster}.0", user, worker, CAUSES.get(e, Cause.CRASH), e, 0, 0) for e in ends]


def verdict(before, since, *, has_new_policy=False):
    placed = [each._replace(began=2 * n, ended=2 * n + 1) for n, each in enumerate(since)]
    return judge(before, placed, has_new_policy=has_new_policy)


@pytest.mark.parametrize(
    ("before", "since", "is_harm"),
    [
        ("", "xx", True),
        ("." * 200, "..ccc.", True),
        ("." * 190 + "c" * 2 + "." * 8, "c" * 40 + "." * 10, True),
        ("op" * 100, "xxxopop", True),
        ("." * 200, "x", False),
        ("." * 200, "x" * 2 + "." * 300, False),
        ("." * 190 + "x" * 10, "x" * 20, False),
        (".x" * 100, ".xx" * 10, False),
        ("." * 200, "op" * 50, False),
    ],
)
def test_only_a_rise_in_failures_that_we_could_cause_is_harm(before, since, is_harm):
    assert bool(verdict(runs(before), runs(since)).harm) is is_harm


def test_evictions_are_ours_if_the_policy_has_changed_and_an_owners_doing_never_is():
    assert verdict(runs("." * 50), runs("ppp"), has_new_policy=True).harm
    assert not verdict(runs("." * 50), runs("ooo"), has_new_policy=True).harm


def test_one_users_failures_are_theirs_if_another_cluster_runs_there_meanwhile():
    theirs, others = runs("xxxx"), runs(".", cluster=2, user="bob")
    assert not verdict([], theirs + others).harm
    assert verdict([], others + theirs).is_open
    assert verdict([], theirs + runs(".", cluster=2, user="bob", worker="w2")).harm
    assert verdict([], theirs + runs("x", cluster=3, user="cy") + others).harm


@pytest.mark.parametrize(
    ("old", "more"),
    [
        (runs("c", cluster=2, worker="w2"), runs("c" * 30, cluster=3, worker="w2")),
        (runs("xx", cluster=2, user="bob"), runs("x" * 30, cluster=2, user="bob")),
    ],
    ids=["worker", "cluster"],
)
def test_what_was_failing_already_neither_takes_the_blame_nor_hides_our_harm(old, more):
    before = old + runs("." * 100)
    assert not verdict(before, more).harm
    assert verdict(before, more + runs("ccc")).harm.startswith("3 of 3 job runs")


@pytest.mark.parametrize("share", [0.01, 0.05, 0.3])
def test_a_steady_share_of_bad_ends_seldom_stops_a_rollout(share):
    dice = random.Random(1)

    def ends(count):
        return runs(dice.choices("x.", [share, 1 - share], k=count))

    assert sum(bool(verdict(ends(200), ends(60)).harm) for _ in range(300)) <= 2


def test_a_log_is_followed_through_its_rotation(tmp_path):
    path = tmp_path / "SchedLog"
    path.write_text("a\n")
    tail = LogTail(str(path))
    with path.open("a") as file:
        file.write("b\n")
    path.rename(tmp_path / "SchedLog.old")
    path.write_text("c\n")
    assert (tail.before, tail.since()) == ("a\n", "b\nc\n")


@pytest.mark.parametrize(("later", "is_harm"), [("oooo", False), ("pppp", False), ("....", True)])
@pytest.mark.parametrize("bad", ["c", "x"])
def test_only_a_run_that_finished_shows_that_old_trouble_was_over(bad, later, is_harm):
    """A worker that is cut off fails any cluster, and a broken cluster fails on any worker."""
    elsewhere = runs("." * 200, cluster=9, worker="w9")
    since = runs(bad * 9, **({"cluster": 2} if bad == "c" else {"worker": "w2"}))
    assert bool(verdict(runs(bad * 2 + later) + elsewhere, since).harm) is is_harm
