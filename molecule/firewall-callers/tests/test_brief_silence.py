"""poolnet_fail_fast, and a live worker that is silent for a moment while jobs start on it."""

import time

import pytest
from lab import short_jobs
from lab.cures import dead_claims, queue_waits
from lab.faults import dropping, stopped
from lab.playbooks import play
from lab.podman import shell

SHORT_JOBS_ON_A_WORKER = 5
ON_SUBMIT = ("site.yml", "--tags=firewall", "--limit=submit1")
# The kernel drops each SYN once the queue is full. This calls from the worker until then.
FILL_THE_QUEUE = """
import socket
try:
    while True:
        socket.create_connection(("10.77.0.22", 9618), 0.5).close()
except TimeoutError:
    pass
"""
LOST = "grep -hE 'Connection refused|send REQUEST_CLAIM|status 108' /var/log/condor/S[ch]*Log"


@pytest.fixture(scope="module", autouse=True)
def _failing_fast():
    play(*ON_SUBMIT, poolnet_fail_fast=True)
    yield
    play(*ON_SUBMIT)


def full_queue():
    with stopped("worker2", "condor_shared_p"):
        shell("worker2", "python3", stdin=FILL_THE_QUEUE)
        time.sleep(5)


def link_down():
    with dropping("worker2", 'iif != "lo" meta l4proto tcp'):
        time.sleep(8)


@pytest.mark.parametrize("silence", [full_queue, link_down])
def test_no_job_start_is_lost(silence):
    shell("submit1", ": > /var/log/condor/ShadowLog")
    before = shell("submit1", LOST, check=False)
    for _each in range(2):
        silence()
        time.sleep(5)
    assert shell("submit1", LOST, check=False) == before
    assert short_jobs.so_far().harm == []


@pytest.mark.idle
def test_a_worker_that_has_vanished_still_holds_condor_q_only_once():
    with dead_claims():
        waits = queue_waits(40)
    print(f"condor_q's longest waits: {sorted(waits)[-3:]}")
    assert 1.5 < max(waits) < 5
    assert sum(each > 1.5 for each in waits) == 1
