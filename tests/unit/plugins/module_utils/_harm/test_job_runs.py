"""The cause of each run's end. The lines are in the words of HTCondor 23.9.6."""

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._harm.job_runs import (
    Cause,
    orderly_starters,
    runs_from_here,
    runs_here,
)

STARTED = "Started shadow for job 1.0 on slot1@w1 <10.0.0.1:9618> for ann, (shadow pid = 7)"
ENDED = "Shadow pid 7 for job 1.0 exited with status "
ACCEPTED = "Request to run on slot1_1@w1 <10.0.0.1:9618> was ACCEPTED"
MOVED = "File transfer completed successfully."
LOST = "Can no longer talk to condor_starter <10.0.0.1:9618>"
MISSPELT = (
    "DoDownload: STARTER at 10.0.0.1 failed to send file(s) to <10.0.0.2:9618>: |Error: reading"
    " from file /execute/dir_1/connect: (errno 2) No such file or directory"
)
RETRIED = "Job 1.0 is being put back in the job queue: The job attribute OnExitRemove expression"


def log(*lines, prefix=""):
    return "".join(f"12/31/26 01:00:00 {prefix}{each}\n" for each in lines)


@pytest.mark.parametrize(
    ("shadow", "schedd", "cause"),
    [
        ([MOVED], [f"{ENDED}100"], Cause.FINISHED),
        ([MISSPELT, LOST], [f"{ENDED}107"], Cause.OWNER),
        ([MOVED, RETRIED], [f"{ENDED}107"], Cause.OWNER),
        (["Requesting graceful removal of job."], ["Shadow pid 7 died with signal 9"], Cause.OWNER),
        (['ERROR "UserLog Unable to log ULOG_JOB_TERMINATED event"'], [f"{ENDED}4"], Cause.OWNER),
        ([], [f"{ENDED}107", "Putting job 1.0 on hold"], Cause.POLICY),
        ([MOVED], [f"{ENDED}107"], Cause.POLICY),
        (["Got SIGTERM. Performing graceful shutdown."], [f"{ENDED}107"], Cause.POLICY),
        ([LOST, "Reconnect FAILED: Job disconnected too long"], [f"{ENDED}107"], Cause.POLICY),
        (["Request to run on slot1@w1 <10.0.0.1:9618> was REFUSED"], [f"{ENDED}108"], Cause.POLICY),
        (["ERROR: SECMAN:2007:Failed to read resume session"], [f"{ENDED}108"], Cause.POLICY),
        ([], [f"{ENDED}107"], Cause.CUT_OFF),
        ([MOVED, LOST, "Reconnect SUCCESS", LOST], [f"{ENDED}107"], Cause.CUT_OFF),
        (['ERROR "Error from w1: Could not initiate file transfer"'], [f"{ENDED}4"], Cause.CUT_OFF),
        ([MOVED], ["Shadow pid 7 died with signal 11 (Segmentation fault)"], Cause.CRASH),
        ([MOVED], [f"{ENDED}44"], Cause.CRASH),
    ],
)
def test_a_shadows_end_has_one_cause(shadow, schedd, cause):
    (run,) = runs_from_here(log(STARTED, *schedd), log(ACCEPTED, *shadow, prefix="(1.0) (7): "))
    assert run[:4] == ("1.0", "ann", "w1", cause)


def test_a_shadow_that_is_reused_tells_each_run_once():
    lines = (
        *(STARTED, "Shadow pid 7 for job 1.0 reports job exit reason 100."),
        *(
            "Shadow pid 7 switching to job 2.0.",
            "Shadow pid 7 for job 2.0 reports job exit reason 100.",
        ),
        "Shadow pid 7 for job 2.0 exited with status 100",
    )
    found = [each[:3] for each in runs_from_here(log(*lines), "")]
    assert found == [("1.0", "ann", "w1"), ("2.0", "ann", "w1")]


@pytest.mark.parametrize("slot", ["slot1_4: ", ""])
@pytest.mark.parametrize(
    ("policy", "end", "cause"),
    [
        ([], "exited with status 0", Cause.FINISHED),
        (["PREEMPT", "WANT_HOLD"], "exited with status 0", Cause.POLICY),
        ([], "exited with status 2", Cause.POLICY),
        ([], "died on signal 9 (signal 9 (Killed))", Cause.POLICY),
        ([], "exited with status 4", Cause.CRASH),
        ([], "died on signal 11 (signal 11 (Segmentation fault))", Cause.CRASH),
    ],
)
def test_a_starters_end_has_one_cause(slot, policy, end, cause):
    changes = (f"State change: {each} is TRUE" for each in policy)
    text = log("Remote owner is ann@ap", "Remote job ID is 1.0", *changes, prefix=slot) + log(
        f"Starter pid 7 {end}", "check_recovery_file: no", f"{slot}State change: starter exited"
    )
    assert [each[:4] for each in runs_here(text)] == [("1.0", "ann@ap", "", cause)]


@pytest.mark.parametrize("end", ["exited with status 0", "exited with status 1"])
def test_a_command_that_the_configuration_runs_is_no_starter(end):
    text = log(
        f"Starter pid 71 {end}",
        "ERROR: Starter pid 71 is not associated with a Starter object or a Claim.",
        "Starter pid 72 exited with status 4",
    )
    assert [each.line for each in runs_here(text)] == ["Starter pid 72 exited with status 4"]


def test_a_starter_that_fails_after_it_has_stopped_in_good_order_has_not_crashed():
    orderly = orderly_starters(
        log("(pid:7) **** condor_starter (condor_STARTER) pid 7 EXITING WITH STATUS 0")
    )
    ends = log("Starter pid 7 exited with status 4", "Starter pid 8 exited with status 4")
    assert [each.cause for each in runs_here(ends, orderly)] == [Cause.POLICY, Cause.CRASH]
