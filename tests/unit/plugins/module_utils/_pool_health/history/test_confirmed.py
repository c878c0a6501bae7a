"""A job can write lines into the logs of its shadow and its starter."""

import time

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health import health
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import Evidence
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs import (
    folder,
    stamps,
)
from sample_history import T0, episode, history

NOW = 500
CALL = "attempt to connect to <192.0.2.7:9618> failed: timed out after 45 seconds."
HUNG = "ERROR: Child pid 7 appears hung! Killing it hard."
SLOW = "WARNING: Saw slow DNS query, which may impact entire system: getaddrinfo(x) took 90 s"
GAVE_UP = "No reconnect from shadow for 2400 seconds, aborting job execution!"
LOST = (
    "(1.0) (7): Request to run on slot1@w7.example.org <192.0.2.7:9618> was ACCEPTED",
    "(1.0) (7): Reconnect FAILED: Job disconnected too long",
)


def found(tmp_path, logs, record):
    stamp = time.strftime("%m/%d/%y %T", time.localtime(T0 + NOW - 10))
    for name, lines in logs.items():
        (tmp_path / name).write_text("".join(f"{stamp} {each}\n" for each in lines))
    bursts = folder.read_logs(tmp_path, stamps.Clock(T0 + NOW), None).bursts
    return health.judge(Evidence(T0 + NOW, bursts=bursts), 600, record)[0]


def alarms(*arguments):
    return {each.id for each in found(*arguments) if each.severity != "info"}


def watching(*episodes, until=NOW - 25):
    return history("submit", episodes, watched=[(0, until)])


@pytest.mark.parametrize(
    "logs",
    [
        *({"ShadowLog": lines} for lines in ([CALL], [HUNG], [SLOW], LOST)),
        *({"StarterLog.slot1": [line]} for line in (CALL, SLOW, GAVE_UP)),
    ],
)
def test_such_a_line_is_only_shown_where_the_watcher_saw_nothing(tmp_path, logs):
    [unwatched] = found(tmp_path, logs, None)
    [watched] = found(tmp_path, logs, watching())
    assert unwatched.severity != "info"
    assert (watched.id, watched.severity, watched.stops) == (unwatched.id, "info", ())
    assert "where a job can write" in watched.summary
    assert alarms(tmp_path, logs, watching(until=100)) == {unwatched.id}


@pytest.mark.parametrize(
    ("lines", "seen", "expected"),
    [
        ([CALL], episode("path_broken", 400, None, "192.0.2.7"), {"peer_unreachable"}),
        ([CALL], episode("path_broken", 400, None, "192.0.2.8"), set()),
        ([CALL], episode("path_broken", 1, 20, "192.0.2.7"), set()),
        ([CALL], episode("peer_unreachable", 480, 490, "192.0.2.7", severity="info"), set()),
        ([CALL], episode("backlog_capped", 1, None), set()),
        (LOST, episode("jobs_lost", 490, 490, "w7.example.org"), {"jobs_lost"}),
        (LOST, episode("jobs_lost", 490, 490, "w8.example.org"), set()),
        ([GAVE_UP], episode("path_broken", 1, None, "192.0.2.8"), {"jobs_lost"}),
    ],
)
def test_it_counts_if_the_watcher_saw_trouble_with_that_peer_then(tmp_path, lines, seen, expected):
    assert alarms(tmp_path, {"ShadowLog": lines}, watching(seen)) == expected


def test_it_neither_hides_nor_doubts_what_a_daemon_has_logged(tmp_path):
    logs = {"SchedLog": [CALL], "ShadowLog": [SLOW]}
    assert alarms(tmp_path, logs, watching()) == {"peer_unreachable"}
    [both] = found(tmp_path, {"SchedLog": [CALL], "ShadowLog": [CALL]}, watching())
    assert both.evidence["logs"] == ["SchedLog", "ShadowLog"]
