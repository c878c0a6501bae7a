"""A finding from the logs goes once its fault is over, or says when it will."""

import dataclasses

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import (
    Daemon,
    Evidence,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.health import (
    RECENT,
    judge,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.bursts import Burst
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.stamps import (
    show_time,
)
from sample_history import T0, episode

NOW = T0
RUNNING = Evidence(NOW, daemons=[Daemon("master", 5, age=9000), Daemon("startd", 6, age=65)])


def findings(signature, *ages, history=None, **changes):
    lines = [Burst(signature, "STARTD", "StartLog", 1, 6, NOW - age, NOW - age) for age in ages]
    return judge(dataclasses.replace(RUNNING, bursts=lines, **changes), RECENT, history)[0]


@pytest.mark.parametrize(
    ("signature", "ages", "changes", "severity"),
    [
        ("daemon_ended", [80], {}, "info"),
        ("daemon_ended", [110, 95, 80], {}, "info"),
        ("daemon_ended", [80], {"daemons": [Daemon("startd", 6, age=50)]}, "warning"),
        ("daemon_ended", [280, 80], {}, "warning"),
        ("daemon_ended", [80], {"absent": {"startd": "Dead"}}, "critical"),
        ("daemon_ended", [80], {"daemons": None}, "warning"),
        ("handoffs_died", [80], {}, "info"),
        ("handoffs_died", [50], {}, "warning"),
        ("handoffs_died", [280, 80], {}, "warning"),
        ("slow_dns", [80], {"lookups_are_quick": True}, "info"),
        ("slow_dns", [80], {}, "warning"),
        ("slow_dns", [280, 80], {"lookups_are_quick": True}, "warning"),
    ],
)
def test_it_is_information_once_it_is_seen_to_be_over(signature, ages, changes, severity):
    assert [each.severity for each in findings(signature, *ages, **changes)] == [severity]


def test_descriptors_that_ran_out_go_with_the_restart_that_raises_the_limit():
    assert findings("descriptors", 80)[0].fix.startswith("Raise STARTD_MAX_FILE_DESCRIPTORS")
    assert findings("descriptors", 80, daemons=[Daemon("master", 5, age=30)]) == []


@pytest.mark.parametrize("signature", ["job_lost", "hung", "ccb_silent", "bad_port_range"])
def test_what_no_mend_can_clear_says_when_it_goes(signature):
    [finding] = findings(signature, 200, 100)
    assert finding.summary.endswith(f"this goes by {show_time(NOW - 100 + RECENT + 1)}.")


def test_a_fault_that_the_host_still_shows_promises_no_end():
    [finding] = findings("daemon_ended", 80, absent={"startd": "Dead"})
    assert "goes by" not in finding.summary


@pytest.mark.parametrize("are_quick", [True, False])
def test_lookups_that_are_still_slow_have_not_ended_with_their_incident(are_quick):
    history = {"episodes": [episode("dns_slow", -30, -30)]}
    [finding] = findings("slow_dns", 30, history=history, lookups_are_quick=are_quick)
    assert finding.is_over == are_quick


@pytest.mark.parametrize(("started", "severities"), [(28, []), (30, []), (80, ["critical"])])
def test_crashes_go_with_a_restart_that_keeps_the_masters_process(started, severities):
    lines = [
        Burst("daemon_ended", "STARTD", "MasterLog", 2, 0, NOW - 70, NOW - 30),
        Burst("starting", "", "MasterLog", 1, 0, NOW - started, NOW - started),
    ]
    daemons = [Daemon("master", 5, age=9000), Daemon("startd", 6, age=25)]
    found, _unchecked = judge(Evidence(NOW, bursts=lines, daemons=daemons), RECENT, None)
    assert [each.severity for each in found] == severities


@pytest.mark.parametrize(("registered", "ids"), [(20, []), (300, ["collector_unreachable"])])
def test_failed_calls_to_a_wrong_broker_go_once_the_host_has_one(registered, ids):
    failed = {"count": 2, "first": NOW - 100, "last": NOW - 30, "detail": "9628"}
    lines = [
        Burst("refused", "192.0.2.1", "SharedPortLog", **failed),
        Burst("collector_call_failed", "cm", "SharedPortLog", **failed),
        Burst("ccb_registered", "", "SharedPortLog", 1, 0, NOW - registered, NOW - registered),
    ]
    found, _unchecked = judge(dataclasses.replace(RUNNING, bursts=lines), RECENT, None)
    assert [each.id for each in found] == ids
