import pytest
from lab import short_jobs


@pytest.fixture(autouse=True)
def _short_jobs_are_unharmed():
    """In place of the one that needs a pool to be there. Each test starts its own, with jobs."""
    yield
    finished, harm = short_jobs.account()
    print(f"{finished} short jobs finished")
    assert finished
    assert harm == []
