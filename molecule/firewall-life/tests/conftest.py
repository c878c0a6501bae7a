import pytest
from lab import bare


@pytest.fixture(scope="session", autouse=True)
def _lab():
    bare.up()


@pytest.fixture(autouse=True)
def _short_jobs_are_unharmed():
    """No HTCondor runs here. Each test has a new node instead."""
    bare.new_node()
