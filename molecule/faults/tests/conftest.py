import pytest
from lab import short_jobs
from lab.podman import shell
from lab.pool import POOL


@pytest.fixture
def precondition():
    """Logs without the faults of other tests. Harm to a short job is counted first."""
    assert short_jobs.so_far().harm == []
    for node in POOL:
        shell(
            node.name, "truncate -s 0 /var/log/condor/*Log*; condor_reconfig"
        )  # which logs afresh
