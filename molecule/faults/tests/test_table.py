"""The tables of faults and of odd pools, on our daemon or with POOLNET_LAB_DAEMON=stock on that."""

import pytest
from lab import short_jobs
from lab.fault_table import FAULTS, ON_HTCONDOR_25, ONLY_OURS, ONLY_STOCK
from lab.health import clear_logs
from lab.image import HTCONDOR
from lab.judge import check_fault, check_sound, require_sound
from lab.odd_pools import ODD_POOLS
from lab.playbooks import play
from lab.recordings import DAEMON

pytestmark = pytest.mark.idle
TABLE = (ONLY_STOCK if DAEMON == "stock" else ONLY_OURS) | FAULTS
TABLE |= ON_HTCONDOR_25 if HTCONDOR == "25" else {}


@pytest.fixture(scope="session", autouse=True)
def _deployed():
    if DAEMON != "stock":
        play("site.yml")


@pytest.fixture
def precondition():
    """A pool that runs jobs, and logs without other tests' faults. Harm is counted first."""
    assert short_jobs.so_far().harm == []
    require_sound()
    clear_logs()


@pytest.mark.parametrize("name", TABLE)
def test_fault(name):
    check_fault(name, TABLE[name])


@pytest.mark.parametrize("name", ODD_POOLS)
def test_odd_pool(name):
    check_sound(name, *ODD_POOLS[name])
