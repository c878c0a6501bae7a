"""The log lines of an incident that is over stay a warning, and fail no run."""

import time

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health import for_the_pool
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import Evidence
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet import report
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs import (
    folder,
    stamps,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render import groups
from sample_fleet import sound_pool
from sample_history import T0, episode, history

LOST = (
    "(1.0) (7): Reconnect FAILED: Job disconnected too long: JobLeaseDuration (9 seconds) expired"
)
NOW = 500


def pool_with(tmp_path, losses, episodes):
    log = tmp_path / "ShadowLog"
    times = (time.strftime("%m/%d/%y %T", time.localtime(T0 + each)) for each in losses)
    log.write_text("".join(f"{each} {LOST}\n" for each in times))
    bursts = folder.read_logs(log, stamps.Clock(T0 + NOW), None).bursts
    record = episodes and history("submit", episodes, watched=[(NOW - 1, NOW)])
    found = for_the_pool.diagnosis_of(Evidence(T0 + NOW, bursts=bursts), 600, record)
    members, results = sound_pool(2)
    results["submit1"]["diagnosis"]["findings"] = found["findings"]
    return members, results


def lost(*times):
    return [episode("jobs_lost", each, each) for each in times]


@pytest.mark.parametrize(
    ("losses", "episodes", "fails"),
    [
        pytest.param([400], lost(400), False, id="over"),
        pytest.param([100, 200, 300], lost(100, 200, 300), False, id="has missed its time"),
        pytest.param([200, 300, 400], lost(200, 300, 400), True, id="is due again"),
        pytest.param([495], lost(495), True, id="only just now"),
        pytest.param([400], None, True, id="no watcher"),
        pytest.param([400], lost(100), True, id="another time"),
        pytest.param([400], [episode("dns_slow", 400, 410)], True, id="another fault"),
        pytest.param([400], [episode("path_broken", 300, 390)], False, id="after a cut"),
        pytest.param([480], [episode("path_broken", 1, 20)], True, id="long after a cut"),
        pytest.param([400], [*lost(400), episode("path_broken", 380, None)], True, id="lasts"),
    ],
)
def test_only_what_the_watcher_saw_end_fails_no_run(tmp_path, losses, episodes, fails):
    built = report.build_report(*pool_with(tmp_path, losses, episodes), 0)
    assert built.status == "warning"
    assert built.fails("warning") == built.fails("unknown") == fails
    assert groups.at_fault(built, "warning") == ["submit1"] * fails


def test_it_does_not_hide_that_something_went_unchecked(tmp_path):
    members, results = pool_with(tmp_path, [400], lost(400))
    results["submit1"]["diagnosis"]["unchecked"] = [("Logs", "they go to syslog.")]
    built = report.build_report(members, results, 0)
    assert (built.fails("warning"), built.fails("unknown")) == (False, True)


@pytest.mark.parametrize(("last_look", "lasts"), [(NOW - 20, True), (300, False)])
def test_what_a_stopped_watcher_left_open_is_not_known_to_last(last_look, lasts):
    record = history("w1", [episode("need_unmet", 100, None)], watched=[(0, last_look)])
    found = for_the_pool.diagnosis_of(Evidence(T0 + NOW), 600, record)
    [told] = found["history"]["episodes"]
    assert told["end"] == (None if lasts else T0 + last_look)
    doubts = [what for what, _why in found["unchecked"]]
    assert doubts == ([] if lasts else ["Whether need_unmet is over"])
