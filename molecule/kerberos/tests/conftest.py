import pytest


@pytest.fixture(autouse=True)
def _short_jobs_are_unharmed(site):
    """In place of the one that needs a pool to be there. `site` starts one, and judges its jobs."""
