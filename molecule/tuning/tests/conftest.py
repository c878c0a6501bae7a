"""Each test starts from a pool without us, whose daemons have HTCondor's own limits."""

import pytest
from lab.firewalls import enforce_in_every_run
from lab.nodes import snapshot
from lab.playbooks import play


@pytest.fixture(autouse=True)
def start():
    before = snapshot()
    yield before
    if changed := {name for name, _line in snapshot() ^ before}:
        play("playbooks/remove.yml", f"--limit={','.join(changed)}")


@pytest.fixture(scope="session", autouse=True)
def _enforcing():
    enforce_in_every_run()
