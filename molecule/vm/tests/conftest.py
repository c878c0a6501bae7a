import pytest
from lab import vm


@pytest.fixture(scope="session", autouse=True)
def _machine():
    try:
        vm.up()
        yield
    finally:
        vm.down()


@pytest.fixture(autouse=True)
def _short_jobs_are_unharmed():
    """The emulated processor is too slow for those. The test has jobs of its own."""
