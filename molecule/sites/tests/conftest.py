import pytest
from lab.nodes import snapshot


@pytest.fixture(autouse=True)
def _nothing_is_left():
    before = snapshot()
    yield
    assert snapshot() ^ before == set()
