"""Each test starts from a pool without us, whose daemons have HTCondor's own limits."""

import pytest
from lab.nodes import snapshot
from lab.playbooks import play


@pytest.fixture(autouse=True)
def start():
    before = snapshot()
    yield before
    if changed := {name for name, _line in snapshot() ^ before}:
        play("playbooks/remove.yml", f"--limit={','.join(changed)}")
