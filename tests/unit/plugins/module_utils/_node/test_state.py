"""The samples in tests/unit/stored are what released versions wrote. Never edit one."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor import our_files
from ansible_collections.poolnet.htcondor.plugins.module_utils._node import retired_workers
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.state import (
    STATE_FOLDER,
    load_state,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall import (
    converge as firewall,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.detect import BACKENDS
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.state import (
    load_kept,
    save_kept,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl import (
    converge as tuning,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl import (
    state as tuning_state,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl.kernel import Kernel
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl.model import (
    PORT_RANGE,
    RESERVED_PORTS,
)

STORED = Path(__file__).parents[3] / "stored"
KERNEL = Kernel()
REMOVAL = {"state": "absent", "condor_settings": {}, "free_outbound": False}


def place(sample, path):
    path.parent.mkdir(exist_ok=True)
    shutil.copy(STORED / sample, path)


def nft(command):
    return subprocess.run(["nft", command], capture_output=True, text=True, check=True).stdout


@pytest.mark.scratch_node
def test_format_1_of_the_firewalls_state_opens_whole():
    place("firewall-1.json", STATE_FOLDER / "firewall.json")
    kept = load_kept()
    save_kept(None)
    save_kept(kept)
    assert load_kept() == kept
    assert (kept.rules.action, kept.rules.chains) == ("drop", ("inet filter input",))
    assert kept.rules.sets == {"pool": ["192.0.2.0/24", "2001:db8::1"]}


@pytest.mark.scratch_node
def test_format_2_of_the_firewalls_state_opens_whole():
    place("firewall-2.json", STATE_FOLDER / "firewall.json")
    kept = load_kept()
    save_kept(None)
    save_kept(kept)
    assert (STATE_FOLDER / "firewall.json").read_text() == (STORED / "firewall-2.json").read_text()


@pytest.mark.scratch_node
def test_format_1_of_the_list_of_drop_ins_opens_whole():
    place("dropins-1.json", our_files.RECORD)
    path = Path("/etc/condor/config.d/90-poolnet-tuning.config")
    assert our_files.tampered() == [f"{path} has been deleted"]
    path.parent.mkdir(parents=True)
    path.write_text("b")
    assert our_files.tampered() == [f"{path} has been edited"]
    path.write_text("a")
    assert our_files.tampered() == []
    our_files.record(path)
    assert our_files.RECORD.read_text() == (STORED / "dropins-1.json").read_text()


@pytest.mark.scratch_node
def test_the_firewall_is_removed_from_format_1():
    # No systemd runs here, so its timer and units are left to the lab.
    Path("/run/systemd/system").mkdir(parents=True)
    for tool in ("systemctl", "systemd-run"):
        Path("/usr/local/sbin", tool).symlink_to("/bin/true")
    os.environ["PATH"] = f"/usr/local/sbin:{os.environ['PATH']}"
    place("firewall-1.json", STATE_FOLDER / "firewall.json")
    nft("table inet filter { chain input { type filter hook input priority 0; drop; }; }")
    start = nft("list ruleset")
    subprocess.run(["sh", "-ec", BACKENDS["nftables"].script(load_kept().rules)], check=True)
    assert "192.0.2.0/24" in nft("list chain inet filter input")
    request = {"state": "absent", "step": "apply", "allow_cut_off": False, "rollback_seconds": 60}
    applied = firewall.converge(request, Changes(check_mode=False))
    request |= {"step": "confirm", "rollback": applied["rollback"]}
    assert firewall.converge(request, Changes(check_mode=False))["outcome"] == "done"
    assert nft("list ruleset") == start
    assert not STATE_FOLDER.exists()


@pytest.mark.scratch_node
def test_format_1_of_the_tunings_state_opens_whole():
    place("sysctl-1.json", STATE_FOLDER / "sysctl.json")
    before = {"net.core.somaxconn": "4096", PORT_RANGE: "1024 65535", RESERVED_PORTS: ""}
    assert tuning_state.load() == (before, {9618}, set(), "/opt/site/tuning")


@pytest.mark.scratch_node
def test_the_tuning_is_removed_from_format_1():
    place("sysctl-1.json", STATE_FOLDER / "sysctl.json")
    live = {"net.core.somaxconn": "8192", PORT_RANGE: "20000 60000", RESERVED_PORTS: "5000,9618"}
    for key, value in live.items():
        KERNEL.write(key, value)
    tuning.converge(REMOVAL, Changes(check_mode=False))
    assert list(map(KERNEL.read, live)) == ["4096", "1024 65535", "5000"]
    assert not STATE_FOLDER.exists()


@pytest.mark.scratch_node
@pytest.mark.parametrize("sample", ["sysctl-1-override.json", "sysctl-2.json"])
def test_removal_undoes_an_override_of_the_reserved_ports(sample):
    """The site had reserved 5000-5001, and reserved 6000 after the override."""
    place(sample, STATE_FOLDER / "sysctl.json")
    place("sysctl-1-override.conf", KERNEL.file)
    KERNEL.write(RESERVED_PORTS, "5001,6000,20000-20010")
    tuning.converge(REMOVAL, Changes(check_mode=False))
    assert KERNEL.read(RESERVED_PORTS) == "5000-5001,6000"
    assert not STATE_FOLDER.exists()
    assert not KERNEL.file.exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2}', "newer release"),
        ('{"format": 1}', "damaged"),
        ('{"format": "1"}', "damaged"),
        ("{", "damaged"),
        ("[]", "damaged"),
    ],
)
def test_a_file_that_we_cannot_read_is_never_taken_for_no_file(tmp_path, text, message):
    (tmp_path / "state.json").write_text(text)
    with pytest.raises(NodeError, match=message):
        load_state(tmp_path / "state.json", {1: lambda stored: stored["field"]})


@pytest.mark.scratch_node
def test_retired_workers_of_format_1_are_read_and_the_file_goes_with_the_last():
    place("retired-1.json", STATE_FOLDER / "retired.json")
    retired_workers.forget(["worker07", "worker09"], Changes(check_mode=True))
    assert retired_workers.retired_workers() == ["worker07", "10.20.3.7"]
    retired_workers.forget(["worker07", "worker09"], Changes(check_mode=False))
    assert retired_workers.retired_workers() == ["10.20.3.7"]
    retired_workers.forget(["10.20.3.7"], Changes(check_mode=False))
    assert not (STATE_FOLDER / "retired.json").exists()
