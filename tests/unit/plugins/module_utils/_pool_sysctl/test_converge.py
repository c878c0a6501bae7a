"""Tunes the real keys of a network namespace. HTCondor is not installed there."""

import re
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl.converge import converge
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl.kernel import Kernel
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl.model import (
    PORT_RANGE,
    RESERVED_PORTS,
)

pytestmark = pytest.mark.scratch_node

KERNEL = Kernel()
BACKLOG = "net.core.somaxconn"
REQUEST = {
    "state": "present",
    "condor_config": None,
    "kinds": ["worker"],
    "port": None,
    "running_jobs": None,
    "pool_size": 4,
    "nat_idle_timeout": 0,
    "reserved_ports": [],
    "condor_settings": {},
    "free_outbound": False,
    "is_brokered": False,
    "overrides": {},
}
SUBMIT = {"kinds": ["submit"], "running_jobs": 5000, "nat_idle_timeout": 240}


def run(*, check_mode=False, **request):
    changes = Changes(check_mode=check_mode)
    return converge(REQUEST | request, changes), changes


def snapshot():
    keys = (BACKLOG, PORT_RANGE, RESERVED_PORTS, "net.ipv4.tcp_keepalive_time")
    paths = (
        path for top in ("/etc", "/usr/local/sbin", "/var/lib") for path in Path(top).rglob("*")
    )
    files = {path: path.read_bytes() for path in paths if path.is_file() and not path.is_symlink()}
    return {key: KERNEL.read(key) for key in keys} | files


def test_a_node_is_tuned_once_and_put_back():
    start = snapshot()
    _result, planned = run(check_mode=True, **SUBMIT)
    assert snapshot() == start
    _result, changes = run(**SUBMIT)
    assert changes.made == planned.made
    assert KERNEL.read(BACKLOG) == "8192"
    assert KERNEL.read(RESERVED_PORTS) == "9618"
    assert f"{BACKLOG} = 8192\n" in KERNEL.file.read_text()
    assert not run(**SUBMIT)[1].made
    tuned = snapshot()
    assert run(state="absent", check_mode=True)[1].made
    assert snapshot() == tuned
    run(state="absent")
    assert snapshot() == start
    assert not run(state="absent")[1].made


def test_a_key_that_is_no_longer_needed_gets_its_earlier_value():
    KERNEL.write("net.ipv4.tcp_keepalive_time", "5000")
    run(nat_idle_timeout=240)
    assert KERNEL.read("net.ipv4.tcp_keepalive_time") == "120"
    run()
    assert KERNEL.read("net.ipv4.tcp_keepalive_time") == "5000"


def test_what_cannot_be_set_or_will_not_last_is_reported():
    Path("/run/systemd/system").mkdir(parents=True)
    Path("/etc/sysctl.conf").write_text(f"{BACKLOG} = 128\n")
    _result, changes = run(check_mode=True, overrides={"fs.file-max": "12345678"})
    notes = "\n".join(changes.notes)
    assert re.search(r"read-only here.*: fs.file-max", notes)
    assert re.search(rf"/etc/sysctl.conf overrides ours.*: {BACKLOG}", notes)


def test_ports_that_others_reserve_before_or_after_us_stay_reserved():
    KERNEL.write(RESERVED_PORTS, "5000,7000")
    run(reserved_ports=["7000-7001"])
    assert KERNEL.read(RESERVED_PORTS) == "5000,7000-7001,9618"
    KERNEL.write(RESERVED_PORTS, "5000,6000,7000-7001,9618")
    run(state="absent")
    assert KERNEL.read(RESERVED_PORTS) == "5000,6000,7000"


@pytest.mark.parametrize(
    ("then", "expected"), [({"state": "absent"}, "5000-5001"), ({}, "5000-5001,9618")]
)
@pytest.mark.parametrize("earlier_runs", [0, 1])
def test_an_override_of_the_reserved_ports_is_undone(earlier_runs, then, expected):
    KERNEL.write(RESERVED_PORTS, "5000-5001")
    for _run in range(earlier_runs):
        run()
    for override in ("5001,20000-20010", "30000", "30000"):
        run(overrides={RESERVED_PORTS: override})
        assert KERNEL.read(RESERVED_PORTS) == override
    run(**then)
    assert KERNEL.read(RESERVED_PORTS) == expected


def test_a_run_that_fails_half_way_can_be_removed():
    start = snapshot()
    run(reserved_ports=["7000"])
    with pytest.raises(NodeError, match=f"Cannot set {BACKLOG}"):
        run(reserved_ports=["8000"], overrides={BACKLOG: str(2**40)})
    run(state="absent")
    assert snapshot() == start


@pytest.mark.parametrize("kind", ["worker", "submit", "central_manager"])
@pytest.mark.parametrize(
    "asked",
    [
        {"reserved_ports": ["1024-65000"]},
        {"overrides": {RESERVED_PORTS: "1024-65535"}},
        {"reserved_ports": ["40000-49900"], "overrides": {PORT_RANGE: "40000 50000"}},
    ],
)
def test_reserved_ports_that_leave_too_few_to_dial_from_are_refused(kind, asked):
    start = snapshot()
    with pytest.raises(NodeError, match=r"leave \d+ of the range.*pool_sysctl_reserved_ports"):
        run(kinds=[kind], running_jobs=10, **asked)
    assert snapshot() == start


def test_the_range_is_widened_around_reserved_ports():
    run(overrides={RESERVED_PORTS: "32768-60999"})
    assert KERNEL.read(PORT_RANGE) == "32768 65535"


@pytest.mark.parametrize(
    "name",
    ["/etc/modules-load.d/poolnet.conf", "/usr/local/sbin/poolnet-kernel-tuning", KERNEL.file],
)
def test_removal_leaves_a_file_that_we_did_not_write(name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("# the site's\n")
    _result, changes = run(state="absent")
    assert Path(name).exists()
    assert f"{name} was left in place" in changes.notes[0]
