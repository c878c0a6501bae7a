"""Long jobs run on worker2, through every test."""

import pytest
from lab import jobs
from lab.firewalls import enforce_in_every_run
from lab.playbooks import play


@pytest.fixture(scope="session")
def _long_jobs():
    jobs.start_sleepers(6, "worker2.pool.test")


@pytest.fixture(autouse=True)
def _long_jobs_are_undisturbed(_long_jobs):
    yield
    assert jobs.disturbances() == []
    assert jobs.running() == 6


@pytest.fixture(scope="session", autouse=True)
def _enforcing():
    enforce_in_every_run()
    play("site.yml", "--tags=firewall")
