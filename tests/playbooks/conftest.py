import pytest
from fake_pool.pool import FakePool


@pytest.fixture
def pool(tmp_path):
    return FakePool(tmp_path)
