"""Each fault is caused for 35 s and mended. The watchers alone must then name it."""

import pytest
from lab import jobs, watchers
from lab.cures import clear_strangled
from lab.fault_table import ONLY_OURS
from lab.passing_faults import TABLE, UNDER_JOBS, naming
from lab.playbooks import play
from lab.podman import wait_for
from lab.recordings import keep_in

pytestmark = pytest.mark.idle
STREAM = jobs.SLEEPER.replace("3600", "4") + 'requirements = Machine == "worker1.pool.test"\n'
STREAM += "max_materialize = 3\n"


@pytest.fixture(scope="session", autouse=True)
def _watched():
    play("site.yml", "--tags=watch")


@pytest.mark.parametrize("name", TABLE)
def test_a_fault_that_is_over(name):
    if name in ONLY_OURS:
        play("site.yml", "--tags=shared_port", "--limit=worker1")
    if name in UNDER_JOBS:
        jobs.submit(STREAM, 200)
        wait_for("a job to run", jobs.running)
    recording = watchers.cause_and_mend(TABLE[name].cause, 35)
    if name in UNDER_JOBS:
        clear_strangled()
    keep_in("watched", name, recording)
    if name in ONLY_OURS:
        play("playbooks/remove.yml", "--tags=shared_port", "--limit=worker1")
    assert jobs.runs_on("worker1.pool.test", 120), "the fault was not mended"
    naming(name, recording)
