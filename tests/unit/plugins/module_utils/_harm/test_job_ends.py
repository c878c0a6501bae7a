"""Which changes take the blame for jobs that end badly. The sites scenario has real ones."""

import random

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._harm.job_ends import harm_to_jobs
from ansible_collections.poolnet.htcondor.plugins.module_utils._harm.log_tail import LogTail

ENDS = {
    ".": "Shadow pid 7 for job 1.0 exited with status 100",
    "r": "Shadow pid 7 for job 1.0 reports job exit reason 100.",
    "s": "Starter pid 7 exited with status 0",
    "x": "Shadow pid 7 died with signal 11 (Segmentation fault)",
    "e": "Shadow pid 7 for job 1.0 exited with status 107",
    "p": "slot1_1: State change: PREEMPT is TRUE",
    "d": "Starter pid 7 died on signal 11 (signal 11 (Segmentation fault))",
}


def log(ends):
    return "".join(f"12/31/26 01:00:00 {ENDS[each]}\n" for each in ends)


@pytest.mark.parametrize(
    ("before", "since", "is_harm"),
    [
        ("", "xx", True),
        ("." * 200, "..eee.", True),
        ("s" * 50, "pspsps", True),
        ("s" * 50, "dd", True),
        ("r" * 190 + "e" * 2 + "r" * 8, "e" * 40 + "r" * 10, True),
        ("." * 200, "x", False),
        ("." * 200, "x" * 2 + "." * 300, False),
        ("." * 190 + "x" * 10, "x" * 20, False),
        (".x" * 100, ".xx" * 10, False),
    ],
)
def test_only_a_rise_in_bad_ends_is_harm(before, since, is_harm):
    assert bool(harm_to_jobs(log(before), log(since))) is is_harm


@pytest.mark.parametrize("share", [0.01, 0.05, 0.3])
def test_a_steady_share_of_bad_ends_seldom_stops_a_rollout(share):
    dice = random.Random(1)

    def ends(count):
        return log(dice.choices("e.", [share, 1 - share], k=count))

    assert sum(bool(harm_to_jobs(ends(200), ends(60))) for _ in range(300)) <= 2


def test_a_log_is_followed_through_its_rotation(tmp_path):
    path = tmp_path / "SchedLog"
    path.write_text("a\n")
    tail = LogTail(str(path))
    with path.open("a") as file:
        file.write("b\n")
    path.rename(tmp_path / "SchedLog.old")
    path.write_text("c\n")
    assert (tail.before, tail.since()) == ("a\n", "b\nc\n")
