import pytest


@pytest.fixture(autouse=True)
def _short_jobs_are_unharmed():
    """In place of the one that needs a pool to be there. The journey counts the harm."""
