from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history import attempts
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.stamps import Clock

PLACED = "Request to run on slot1_1@W7.example.org <192.0.2.7:9618?sock=startd_1_a> was ACCEPTED"
EXIT = "**** condor_shadow (condor_SHADOW) pid 50 EXITING WITH STATUS {}"


def read(*messages):
    lines = (f"03/02/26 09:00:{n:02} (4.1) (50): {each}\r\n" for n, each in enumerate(messages))
    found = attempts.Attempts().read("".join(lines).encode(), Clock(2e9))
    return list({each.start: each for each in found}.values())


def test_a_job_that_loses_its_worker_and_runs_again():
    lost, second = read(
        *(PLACED, "Can no longer talk to condor_starter <192.0.2.7:9618>"),
        *("Attempting to locate disconnected starter", "Reconnect FAILED: The lease expired"),
        *(EXIT.format(107), PLACED, "Job 4.1 terminated: exited with status 0"),
        "Reporting job exit reason 100 and attempting to fetch new job.",
    )
    assert (lost.machine, lost.address) == ("w7.example.org", "192.0.2.7")
    assert (lost.outcome, lost.reason) == ("lost", "The lease expired")
    assert (lost.cut_off - lost.start, lost.end - lost.start) == (1, 4)
    assert (second.outcome, second.cut_off) == ("finished", None)


def test_an_eviction_after_a_reconnection_is_no_loss():
    [only] = read(
        *(PLACED, "Attempting to locate disconnected starter", "Reconnect SUCCESS: again"),
        *("Job 4.1 is being evicted from w7", EXIT.format(107)),
    )
    assert (only.outcome, only.reconnected - only.cut_off) == ("evicted", 1)


def test_each_cut_is_remembered():
    cut = ("Can no longer talk to condor_starter", "Reconnect SUCCESS: again")
    [only] = read(PLACED, *cut * 3)
    assert [cut_off - only.start for cut_off, _back in only.survived_cuts] == [1, 3, 5]


def test_a_shadow_that_was_killed_leaves_an_attempt_with_no_known_end():
    assert [each.outcome for each in read(PLACED, "Other.", "Other.", PLACED)] == ["unknown", ""]


def test_a_reason_holds_no_secret_and_forges_no_other_job():
    hold = "Job 4.1 going into Hold state (code 13,1): https://u:hunter2@x/?token=hunter2"
    found = read(PLACED, hold, f"Says '(9.9) (1): {PLACED}'", EXIT.format(112))
    assert [(each.job, each.outcome) for each in found] == [("4.1", "held")]
    assert "hunter2" not in found[0].reason
