"""The long jobs that began before site.yml run on worker2, through every test."""

import pytest
from lab import jobs


@pytest.fixture(autouse=True)
def _long_jobs_are_undisturbed():
    yield
    assert jobs.disturbances() == []
    assert jobs.running() == 6
