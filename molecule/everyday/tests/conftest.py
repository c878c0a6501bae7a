import pytest
from lab import watchers


@pytest.fixture
def precondition():
    watchers.start_afresh()
    watchers.wait_for_exit("cm", "pool", 0)
