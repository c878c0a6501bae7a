"""What an incident cost, and what a job's story may say."""

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.records import (
    Attempt,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render import past_text
from sample_history import T0, cut, episode, pool, told

TIMES = ("cut_off", "reconnected", "executing", "exited")
TIMED_OUT = "Transfer input files failure using protocol https. Details: Failed to connect to"
TIMED_OUT += " data.example.org port 443: Connection timed out"


def attempt(job, start, end, outcome, worker="w1", **more):
    more = {"owner": "alice", "executing": start, "exited": end} | more
    more |= {name: T0 + more[name] for name in TIMES if more.get(name)}
    return Attempt(job, T0 + start, f"{worker}.example.org", "", end and T0 + end, outcome, **more)


ATTEMPTS = [
    attempt("1.0", 993, 1090, "lost", cut_off=1010, cores=4),
    attempt("1.0", 1200, 1500, "finished", "w2"),
    attempt("2.0", 900, None, "", cut_off=1010, reconnected=1110),
    attempt("3.0", 990, 1105, "finished", exited=1020),
    attempt("4.0", 900, 1103, "finished"),
    attempt("5.0", 990, 1105, "finished", "w2", exited=1020),
    attempt("6.0", 10, 1050, "evicted", "w2", code=1005),
    attempt("6.0", 1100, None, "", "w3"),
    attempt("7.0", 3000, 4000, "lost", "w3", cut_off=3500),
    attempt("8.0", 3000, 4000, "unknown", "w3"),
    attempt("10.0", 1001, 1030, "failed", executing=None, code=1006),
    attempt("11.0", 900, 1050, "held", code=1, reason="via condor_hold"),
    attempt("12.0", 900, 1050, "held", code=12, subcode=2, reason="No such file"),
    attempt("13.0", 900, 1050, "held", code=12, subcode=104),
    attempt("14.0", 5000, 5060, "held", code=13, subcode=256, reason=TIMED_OUT),
    attempt("15.0", 5000, 5060, "held", code=12, subcode=104),
    attempt("16.0", 900, 1050, "retried"),
    attempt("17.0", 900, 1090, "lost", "w0", cut_off=1010, other_machines="w1.example.org"),
    attempt("18.0", 1150, 1190, "lost", cut_off=1160),
]
CUT_OFF = pool(submit=[cut(1000, 1100, "w1")])


def test_an_incident_costs_only_the_jobs_that_it_touched():
    past = told(CUT_OFF, ATTEMPTS)
    costs = {each.job: (each.effect, each.lost_seconds) for each in past.incidents[0].costs}
    assert costs == {
        "1.0": ("reran", 97),
        "2.0": ("disconnected", 0),
        "3.0": ("delayed", 0),
        "10.0": ("reran", 29),
        "13.0": ("held", 150),
        "17.0": ("reran", 190),
    }


def test_a_loss_is_counted_in_cores_and_has_an_owner():
    text = past_text.render_past(told(CUT_OFF, ATTEMPTS[:1]))
    assert "Lost: 388 core-seconds, of alice." in text


@pytest.mark.parametrize(
    ("job", "starts", "is_network", "says"),
    [
        ("1.0", 2, True, "The cause: path_broken on w1."),
        ("2.0", 1, True, "It lost touch with w1 by path_broken"),
        ("3.0", 1, True, "Its transfer on w1 was held up by path_broken on w1."),
        ("4.0", 1, False, "no incident is known to have touched it"),
        ("6.0", 2, False, "The network was not the cause."),
        ("6.0", 3, None, "Not on record, so the cause is not known: 1 run."),
        ("7.0", 1, None, "lost the connection to the worker. No incident on record explains"),
        ("8.0", 1, None, "the schedd recorded no reason"),
        ("9.0", None, None, "No job 9.0 is on record."),
        ("11.0", 1, False, "on hold (via condor_hold)"),
        ("12.0", 1, False, "on hold (No such file)"),
        ("13.0", 1, True, "The cause: path_broken on w1."),
        ("14.0", 1, True, "did not get through to data.example.org"),
        ("15.0", 1, None, "the cause is not known"),
        ("16.0", 1, False, "queued it again"),
        ("17.0", 1, True, "Its run on w1 ended"),
    ],
)
def test_a_story_has_one_of_three_answers(job, starts, is_network, says):
    [story] = told(CUT_OFF, ATTEMPTS, job, starts).stories
    assert (story.is_network, says in story.answer) == (is_network, True), story.answer


def test_a_crash_is_another_cause_and_is_named():
    crashed = pool(w1=[episode("daemon_crashing", 1000, 1000, subject="startd")])
    [story] = told(crashed, ATTEMPTS, "1.0", 2).stories
    assert story.is_network is False
    assert "The cause: daemon_crashing on w1." in story.answer


@pytest.mark.parametrize(("fits", "is_told"), [(["w1"], True), (["w1", "w2"], False), ([], False)])
def test_a_job_waits_for_an_incident_only_if_no_other_worker_fits(fits, is_told):
    machines = [f"{each}.example.org" for each in fits]
    [story] = told(pool(submit=[cut(1000, None, "w1")]), [], "1.0", 0, machines).stories
    assert ("It waits for path_broken on w1" in story.answer) == is_told


def test_a_job_that_lives_through_several_incidents_is_in_each():
    histories = pool(submit=[cut(1000, 1100, "w1"), cut(5000, 5100, "w1")])
    earlier = ((T0 + 1010, T0 + 1110),)
    run = attempt("1.0", 900, 5090, "lost", cut_off=5010, earlier_cuts=earlier)
    past = told(histories, [run], "1.0", 1)
    effects = [[cost.effect for cost in each.costs] for each in past.incidents]
    assert effects == [["disconnected"], ["reran"]]
    assert past.stories[0].runs[0].ended_by is past.incidents[1]


def test_a_harm_goes_to_the_fault_before_it_and_not_to_a_nearer_one_after_it():
    crash = episode("daemon_crashing", 1000, 1000, subject="schedd")
    run = attempt("1.0", 900, 5000, "finished", cut_off=1010, reconnected=1011)
    past = told(pool(submit=[crash], w1=[cut(1015, 1100, "submit")]), [run])
    assert [len(each.costs) for each in past.incidents] == [1, 0]


@pytest.mark.parametrize(
    ("start", "end", "is_held_up"),
    [
        (996, 1113, True),
        (696, 1113, True),  # at its second report
        (996, 1140, False),  # long after the report went through
        (980, 1097, False),  # It had reported before the cut.
        (996, 1215, False),  # An earlier try came after the mend.
    ],
)
def test_an_end_that_comes_just_as_a_starters_report_gets_through_was_held_up(
    start, end, is_held_up
):
    run = attempt("1.0", start, end, "finished")
    [incident] = told(pool(submit=[cut(1000, 1090, "w1")]), [run]).incidents
    assert [each.effect for each in incident.costs] == ["delayed"] * is_held_up


def test_an_incident_that_a_job_survived_is_not_blamed_for_its_eviction():
    evicted = attempt("1.0", 900, 7000, "evicted", cut_off=1010, reconnected=1110)
    [story] = told(CUT_OFF, [evicted], "1.0", 1).stories
    assert (story.is_network, len(story.runs[0].felt)) == (False, 1)


@pytest.mark.parametrize(("is_blocked", "delayed"), [(True, {"3.0", "5.0"}), (False, set())])
def test_a_schedd_that_waits_for_its_collector_holds_up_every_transfer(is_blocked, delayed):
    felt = [episode("collector_unreachable", 1010, 5000, "at-cm", how="dropped")]
    felt += [episode("peer_unreachable", 1100, 1100, "at-cm", how="failed", severity="info")]
    felt += [episode("daemon_silent", 1020, 1100, subject="schedd")] * is_blocked
    others = {each: [cut(1000, 5000, "cm")] for each in ("w0", "w1", "w2")}
    histories = pool(**others, submit=[cut(1000, 5000, "cm"), *felt])
    later = attempt("20.0", 3000, 3100, "finished", exited=3020)
    [incident] = told(histories, [*ATTEMPTS[:7], later]).incidents
    assert incident.hosts == ["cm"]
    assert {each.job: each.effect for each in incident.costs} == dict.fromkeys(delayed, "delayed")


def test_a_cut_to_one_submit_node_holds_up_no_transfer_of_another():
    [incident] = told(pool(w1=[cut(1000, 1100, "cm")]), ATTEMPTS[3:4]).incidents
    assert incident.costs == []
