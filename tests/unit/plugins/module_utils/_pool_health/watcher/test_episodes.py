"""The table of states, and how often a diagnosis may run."""

import time
from dataclasses import replace

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.findings import (
    Calls,
    Finding,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.watcher import (
    diagnoser,
    episodes,
    errands,
    planned,
    suspicion,
)

DOWN = Finding("daemon_down", "critical", "Down.", {}, "Start it.")
BUSY = Finding("endpoint_busy", "warning", "Busy.", {}, "Wait.")


def recorded(looks):
    kept = episodes.Episodes()
    for now, findings in looks.items():
        kept.update("test", [("", each) for each in findings], now)
    return [(each.first, each.last) for each in kept.recent(0)]


def down(*moments):
    return {each: [replace(DOWN, first=each)] for each in moments}


def test_a_state_has_to_last():
    assert recorded(down(100, 104) | {106: []} | down(108)) == []
    assert recorded(down(100, 106)) == [(100, None)]
    assert recorded(down(100, 106, 150) | {152: []}) == [(100, 150)]


def test_what_comes_back_at_once_is_the_same_episode():
    assert recorded(down(100, 110) | {112: []} | down(130, 140) | {142: []}) == [(100, 140)]
    assert recorded(down(100, 110) | {112: []} | down(150, 160)) == [(100, 110), (150, None)]


def test_each_burst_of_lines_is_told_once_though_it_is_read_again():
    one, two, three = (
        replace(BUSY, first=a, last=b) for a, b in ((90, 95), (110, 115), (190, 191))
    )
    looks = {100: [one], 120: [one, two], 200: [two, three], 220: [three]}
    assert recorded(looks) == [(90, 115), (190, 191)]


def test_an_episode_keeps_the_evidence_from_before_the_mend():
    kept = episodes.Episodes()
    for start, fix in ((100, "Free the range."), (110, "Find the range.")):
        kept.update("test", [("", replace(BUSY, fix=fix, first=start, last=start + 5))], 120)
    assert [(each.last, each.fix) for each in kept.recent(0)] == [(115, "Free the range.")]


def test_a_stop_is_planned_until_the_daemons_are_back_and_for_ten_minutes_at_most():
    def is_planned(watch, now, *lines):
        return any(each.id == "planned_stop" for _name, each in watch.look(lines, now))

    watch = planned.Planned()
    assert [is_planned(watch, 0), is_planned(watch, 2, "stopping")] == [False, True]
    assert [is_planned(watch, 60, "daemon_started"), is_planned(watch, 80)] == [True, False]
    assert [is_planned(watch, 100, "stopping"), is_planned(watch, 701)] == [True, False]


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


def test_trouble_that_is_logged_all_day_does_not_date_a_new_fault():
    watch = suspicion.Suspicion(0)
    for now in range(0, 3600, 2):
        watch.noticed(["refused"], now)
        if watch.is_due(now):
            onset, signs = watch.begin_diagnosis(now)
            watch.found_nothing_new(signs, now)
            assert now - onset <= suspicion.GRACE


def test_calls_that_begin_to_fail_in_another_way_are_a_new_episode():
    kept = episodes.Episodes()
    for now, how in ((10, "failed"), (20, "failed"), (90, "dropped"), (100, "dropped")):
        calls = Calls(how, "collector", ["192.0.2.1"])
        found = Finding("collector_unreachable", "critical", "Down.", {}, "Mend.", calls=calls)
        kept.update("test", diagnoser._sightings(found, now), now)
    assert [(each.first, each.how) for each in kept.recent(0)] == [(10, "failed"), (90, "dropped")]
