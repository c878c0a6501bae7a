"""A job's own event log, which is the file that its owner has."""

import os

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history import (
    job_sources,
)
from sample_fleet import check_health, logs_request

WORKER = "<192.0.2.7:9618?alias=w7.example.org&sock=startd_1_a>"
EVENTS = [
    (0, "09:00:00", "Job submitted from host: <192.0.2.1:9618>"),
    (1, "09:01:00", f"Job executing on host: {WORKER}"),
    (
        22,
        "09:30:00",
        f"Job disconnected, attempting to reconnect\n    Trying to reconnect to {WORKER}",
    ),
    (24, "10:10:00", "Job reconnection failed\n    Job disconnected too long: the lease expired"),
    (1, "10:11:00", f"Job executing on host: {WORKER}"),
    (4, "10:12:00", "Job was evicted.\n\t(0) CPU times"),
    (12, "10:12:00", "Job was held.\n\tvia condor_hold (by user alice)\n\tCode 1 Subcode 0"),
]


def written(folder, day="2026-03-02", line_end="\n"):
    text = "".join(f"{c:03} (041.007.000) {day} {time} {body}\n...\n" for c, time, body in EVENTS)
    (folder / "job.log").write_bytes(text.replace("\n", line_end).encode())
    return folder / "job.log"


@pytest.mark.parametrize(("day", "line_end"), [("2026-03-02", "\n"), ("03/02", "\r\n")])
def test_it_is_read_like_any_log(tmp_path, day, line_end):
    path = written(tmp_path, day, line_end)
    [found] = check_health(logs_request(tmp_path))["findings"]
    assert (found["id"], found["jobs"], found["peers"]) == (
        "jobs_lost",
        ["41.7"],
        ["w7.example.org"],
    )
    lost, held = job_sources.runs_in_event_log(str(path), "41.7")
    assert (lost.outcome, lost.cut_off - lost.start, lost.machine) == (
        "lost",
        1740,
        "w7.example.org",
    )
    assert (held.outcome, held.code) == ("held", 1)


def test_a_file_that_is_not_understood_is_named(tmp_path):
    written(tmp_path)
    (tmp_path / "notes.txt").write_text("It broke again.\n")
    assert "notes.txt: not understood" in str(check_health(logs_request(tmp_path))["unchecked"])


def test_a_pipe_in_its_place_holds_nobody_up(tmp_path):
    os.mkfifo(tmp_path / "job.log")
    assert job_sources.runs_in_event_log(str(tmp_path / "job.log"), "41.7") == []
