"""The samples in tests/unit/stored are what released versions wrote. Never edit one."""

from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.state import load_state
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.rules import (
    decode_rules,
)

STORED = Path(__file__).parents[3] / "stored"


def test_format_1_of_the_firewalls_state_opens_whole():
    state = load_state(STORED / "firewall-1.json")
    rules = decode_rules(state["rules"])
    assert state["backend"] == "nftables"
    assert rules.encode() == state["rules"]
    assert rules.describe().splitlines() == [
        "tcp 9618: admit pool",
        "tcp 9618: drop all others",
        "also admitted in the chain inet filter input",
        "pool: 192.0.2.0/24",
        "pool: 2001:db8::1",
    ]


def test_format_1_of_the_tunings_state_opens_whole():
    state = load_state(STORED / "sysctl-1.json")
    assert state["before"]["net.core.somaxconn"] == "4096"
    assert (state["reserved"], state["script"]) == ("9618", "/opt/site/tuning")


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 2}', "newer release"), ("{", "damaged"), ("[]", "damaged")]
)
def test_a_file_that_we_cannot_read_is_never_taken_for_no_file(tmp_path, text, message):
    (tmp_path / "state.json").write_text(text)
    with pytest.raises(NodeError, match=message):
        load_state(tmp_path / "state.json")
