import pytest
from lab.firewalls import enforce_in_every_run
from lab.nodes import snapshot
from lab.playbooks import play


@pytest.fixture(autouse=True)
def _nothing_is_left():
    before = snapshot()
    yield
    assert snapshot() ^ before == set()


@pytest.fixture(scope="session", autouse=True)
def _enforcing():
    enforce_in_every_run()
    play("site.yml", "--tags=firewall")
