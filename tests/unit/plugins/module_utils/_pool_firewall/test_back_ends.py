"""Our scripts against the real nftables and iptables."""

import subprocess

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.converge import (
    converge,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.detect import BACKENDS
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.rules import (
    build_rules,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.state import (
    Kept,
    save_kept,
)

pytestmark = pytest.mark.scratch_node


def rules_for(size):
    members = [f"2001:db8::{2 * number:x}" for number in range(size)]
    flows = [{"protocol": "tcp", "ports": "pool", "peers": "pool"}]
    sets = {"pool": ["192.0.2.1", *members]}
    return build_rules({"flows": flows, "sets": sets, "action": "drop", "chain": ""}, [9618])


def load(script, shell="sh"):
    subprocess.run([*shell.split(), "-e"], input=script, text=True, check=True)


@pytest.mark.parametrize("name", ["nftables", "iptables"])
@pytest.mark.parametrize("shell", ["dash", "bash --posix"])  # sh on Debian, and on Enterprise Linux
def test_a_script_loads_is_undone_and_is_removed_under_either_shell(name, shell):
    backend, old, new = BACKENDS[name], rules_for(1), rules_for(50)
    load(backend.script(old), shell)
    before, undoing = backend.fingerprint(old), backend.undoing(new)
    load(backend.script(new), shell)
    assert "2001:db8::62" in backend.listing(new)
    load(undoing, shell)
    assert backend.fingerprint(old) == before
    load(backend.script(None), shell)
    assert not backend.is_loaded()


def test_the_old_rules_are_said_to_be_back_only_if_they_are():
    backend, old = BACKENDS["nftables"], rules_for(1)
    load(backend.script(old))
    save_kept(Kept("nftables", old, backend.fingerprint(old)))
    too_late = {"state": "absent", "step": "confirm", "rollback": "poolnet-rollback-0"}
    assert converge(too_late, Changes(check_mode=False))["outcome"] == "rolled_back"
    load(backend.script(None))
    assert converge(too_late, Changes(check_mode=False))["outcome"] == "lost"
