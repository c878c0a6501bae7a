"""Long jobs run on worker2, through every test."""

import pytest
from lab import jobs


@pytest.fixture(scope="session")
def _long_jobs():
    jobs.start_sleepers(6, "worker2.pool.test")


@pytest.fixture(autouse=True)
def _long_jobs_are_undisturbed(_long_jobs):
    yield
    assert jobs.disturbances() == []
    assert jobs.running() == 6
