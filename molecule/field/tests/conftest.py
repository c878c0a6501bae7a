import pytest
from lab import short_jobs
from lab.health import clear_logs


@pytest.fixture
def precondition():
    """Logs without the faults of other tests. Harm to a short job is counted first."""
    assert short_jobs.so_far().harm == []
    clear_logs()
