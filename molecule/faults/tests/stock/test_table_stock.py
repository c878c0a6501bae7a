"""The tables of faults and of odd pools, with the stock daemon."""

import pytest
from lab.fault_table import FAULTS, ONLY_STOCK
from lab.judge import check_fault, check_sound
from lab.odd_pools import ODD_POOLS

pytestmark = pytest.mark.idle
TABLE = ONLY_STOCK | FAULTS


@pytest.mark.parametrize("name", TABLE)
def test_fault(name):
    check_fault(TABLE[name])


@pytest.mark.parametrize("name", ODD_POOLS)
def test_odd_pool(name):
    check_sound(*ODD_POOLS[name])
