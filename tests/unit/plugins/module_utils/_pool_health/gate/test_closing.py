"""When the gate closes and opens. The scenario black-holes shows what a startd makes of it."""

import threading
import time

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.gate import (
    checks,
    refusals,
    starters,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.services import Failure

AS_IN_25 = " : Resource.cpp(1111) Claimed/Busy"
REASON = refusals.Refusal("all jobs", "it is down", 0, "true")


def test_a_service_that_comes_and_goes_does_not_make_it_flap():
    latch = refusals.Latch()
    states = [bool(latch.take([REASON] if now % 45 < 5 else [], now)) for now in range(3600)]
    assert sum(before != after for before, after in zip(states, states[1:])) == 6
    assert states[10] is False  # The first time, it opens after five seconds.
    assert latch.take([], 3600 + 300) == []


def until(is_so):
    deadline = time.monotonic() + 10
    while not is_so() and time.monotonic() < deadline:
        time.sleep(0.01)
    return is_so()


def test_two_misses_are_no_trouble_and_three_are():
    miss = Failure("db:1", "refuses calls")
    answers = [miss, miss, None]
    check = checks.Check("db:1", lambda: answers.pop(0) if answers else miss, 60, is_routine=True)
    assert until(lambda: not answers)
    time.sleep(0.2)
    assert check.trouble is None
    check.prompt()
    assert until(lambda: check.trouble)[:2] == miss


def test_a_test_that_hangs_is_a_trouble(monkeypatch):
    monkeypatch.setattr(checks, "_HUNG", 0.1)
    check = checks.Check("db:1", threading.Event().wait, 60, is_routine=True)
    assert "no answer" in until(lambda: check.trouble).why


def ended(owner, how, more=""):
    claim = f"slot1_1: Remote owner is {owner}@example.org\n"
    return f"{claim}Starter pid 7 {how}\nslot1_1: State change: starter exited{more}\n"


@pytest.mark.parametrize(
    ("program", "lines", "refused"),
    [
        ("/bin/false", ended("ann", "exited with status 1"), ["all jobs"]),
        ("/bin/false", ended("ann", "exited with status 1", AS_IN_25), ["all jobs"]),
        ("/bin/true", ended("ann", "exited with status 4") * 2, []),
        ("/bin/true", ended("ann", "exited with status 4") * 3, ["the jobs of ann"]),
        (
            "/bin/true",
            ended("ann", "died on signal 11") * 2 + ended("bo", "exited with status 4"),
            ["all jobs"],
        ),
        (
            "/bin/true",
            (ended("ann", "exited with status 4") + ended("bo", "exited with status 0")) * 9,
            [],
        ),
        ("/bin/true", ended("ann", "exited with status 2") * 9, []),
        (
            "/bin/true",
            "slot1_1: Remote owner is ann@example.org\n"
            + "Starter pid 8 exited with status 1\nERROR: Starter pid 8 is not associated\n" * 9,
            [],
        ),
    ],
)
def test_one_user_can_close_a_worker_only_to_their_own_jobs(tmp_path, program, lines, refused):
    log, watch = tmp_path / "StartLog", starters.Starters()
    watch.program, watch.execute = program, str(tmp_path)
    log.write_text(ended("old", "exited with status 1") * 5)
    watch.look(str(log), 100)
    with log.open("a") as file:
        file.write(lines)
    watch.look(str(log), 100)
    if program == "/bin/false":
        until(lambda: list(watch.refusals(100)))
    assert [each.jobs for each in watch.refusals(100)] == refused
