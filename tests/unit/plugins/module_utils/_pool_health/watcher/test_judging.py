import time

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import Address
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.findings import Finding
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.stamps import Clock
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.watcher import (
    episodes,
    errands,
    jobs,
    logs,
    paths,
    suspicion,
    verdicts,
)

DOWN = Finding("daemon_down", "critical", "Down.", {}, "Start it.", subject="startd")


def judged(*rounds):
    """Each has a time, whether the host was steady, and findings."""
    kept = episodes.Episodes()
    judge = verdicts.Verdicts(kept)
    for moment, is_steady, *findings in rounds:
        changed = moment - (10 if is_steady else 1)
        judge.take(findings, verdicts.Round(moment - 10, moment, changed, is_complete=True))
    return [(each.id, each.first, each.last) for each in kept.recent(0)]


def test_a_daemon_that_is_caught_in_a_restart_is_no_incident_unless_it_stays_down():
    assert judged((100, False, DOWN), (110, False)) == []
    assert judged((100, False, DOWN), (110, False, DOWN), (200, True)) == [("daemon_down", 90, 190)]
    assert judged((100, True, DOWN)) == [("daemon_down", 90, None)]


def test_each_burst_of_lines_is_told_once_though_it_is_read_again():
    def busy(*spans):
        return Finding("endpoint_busy", "warning", "Busy.", {}, "Wait.", spans=spans)

    rounds = [(100, True, busy((90, 95))), (120, True, busy((90, 95), (110, 115)))]
    rounds += [(200, True, busy((110, 115), (190, 191))), (220, True, busy((190, 191)))]
    assert judged(*rounds) == [("endpoint_busy", 90, 115), ("endpoint_busy", 190, 191)]


def test_an_episode_keeps_the_evidence_from_before_the_mend():
    kept = episodes.Episodes()
    for start, fix in ((100, "Free the range."), (110, "Find the range.")):
        kept.take_burst(
            ("ports_exhausted", ""),
            Finding("ports_exhausted", "warning", "", {}, fix),
            start,
            start + 5,
        )
    assert [(each.first, each.last, each.fix) for each in kept.recent(0)] == [
        (100, 115, "Free the range.")
    ]


def diagnoses_in_an_hour(provoke):
    watch, count = suspicion.Suspicion(0), 0
    for now in range(0, 3600, 2):
        provoke(watch, now)
        if watch.is_due(now):
            count += 1
            watch.found_nothing_new(watch.begin_diagnosis(now)[1], now)
    return count


def test_diagnoses_are_bounded_whatever_the_host_does():
    assert diagnoses_in_an_hour(lambda _watch, _now: None) == 1
    assert 5 < diagnoses_in_an_hour(lambda watch, now: watch.noticed(["refused"], now)) < 15
    assert 100 < diagnoses_in_an_hour(lambda watch, now: watch.changed(now)) < 135


@pytest.mark.parametrize(
    ("work", "says"), [(lambda: time.sleep(60), "did not finish"), (lambda: 1 / 0, "ZeroDivision")]
)
def test_an_errand_that_hangs_or_fails_is_only_a_message(work, says):
    errand = errands.Errand(work, 2)
    while not errand.is_done():
        time.sleep(0.05)
    with pytest.raises(NodeError, match=says):
        errand.result()


def test_no_line_is_lost_or_cut_when_a_log_rotates(tmp_path):
    log = tmp_path / "ShadowLog"
    follower = logs.Follower(str(log), (0, 0))
    log.write_text("one\ntw")
    read = [follower.new_lines()]
    log.write_text("one\ntwo\n")
    log.rename(tmp_path / "ShadowLog.old")
    log.write_text("three\n")
    assert [*read, *(follower.new_lines() for _ in range(3))] == [
        b"one\n",
        b"two\n",
        b"three\n",
        b"",
    ]


def test_a_peer_that_only_the_watcher_still_calls_is_given_up(monkeypatch):
    kept, peer, now = episodes.Episodes(), Address("192.0.2.7", 9618), 0
    monkeypatch.setattr(paths.time, "monotonic", lambda: now)
    watch, probes = paths.Paths(kept, lambda _address: "w7"), 0
    for now in range(1000, 5000, 2):
        watch.suspect([peer] * (now < 1100), now)
        if due := watch.due():
            probes += 1
            watch.suspect(due, now)
            watch.take(dict.fromkeys(due, "dropped"), now)
    [only] = kept.recent(0)
    assert (only.id, only.subject, only.first, only.last) == ("path_broken", "w7", 997, 1098)
    assert probes < 70


def test_a_shadow_that_was_killed_while_cut_off_does_not_strand_its_job_for_ever(tmp_path):
    kept, now, log = episodes.Episodes(), time.time(), tmp_path / "ShadowLog"
    watch = jobs.Jobs(kept, [], (0, 0))
    log.write_text(f"{now:.0f} (4.1) (50): Can no longer talk to condor_starter <192.0.2.7:9618>\n")
    lasting = []
    for later in (5, 600, 700):
        watch.look(str(log), Clock(now), now + later)
        lasting.append([each.jobs for each in kept.lasting.values()])
    assert lasting == [[], [["4.1"]], []]
