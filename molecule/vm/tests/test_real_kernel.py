"""What no container can show. It is one test, since each step takes minutes to reach."""

import contextlib
import re

import pytest
from lab import vm
from lab.health import faults, fleet
from lab.playbooks import play
from lab.podman import wait_for
from lab.pool import STATE

SETTINGS = {"poolnet_pool_size": 5000, "poolnet_running_jobs": 20000, "poolnet_fail_fast": True}
SETTINGS |= {"pool_firewall_action": "drop"}
CONNTRACK = "net.netfilter.nf_conntrack_max"
KEYS = {
    CONNTRACK: "524288",
    "fs.file-max": "432768",
    "net.ipv4.neigh.default.gc_thresh3": "20000",
    "net.ipv6.neigh.default.gc_thresh2": "10000",
}
# The handoff itself, as for stock, and raising the descriptor limit.
LOGGED_FOR_THE_DAEMON = r"{ (connectto|setrlimit|sys_resource) } .*:condor_master_t:.*permissive=1"
# The startd reads the watcher's summary.
LOGGED_FOR_THE_STARTD = r'"tail" .*:condor_startd_t:.*permissive=1'
SITE = """
echo 'table inet site { chain in { type filter hook input priority 0; ct state invalid drop; }; }' \
    > /etc/nftables.conf
systemctl enable --now nftables
echo fs.file-max = 100000 > /etc/sysctl.d/10-site.conf
sysctl -p /etc/sysctl.d/10-site.conf
"""
JOBS = """executable = /bin/sleep
arguments = 15
log = job.log
request_memory = 16
request_disk = 1024
max_materialize = 2
queue 1000
"""
FILL = """python3 -c '
import socket
link = socket.socket(type=socket.SOCK_DGRAM)
link.bind(("127.0.0.1", 0))
for port in range(10000, 13500): link.sendto(b"", ("127.0.0.2", port))'
"""


def as_user(script):
    return vm.shell(f"runuser -l submitter <<'DONE'\n{script}\nDONE")


@contextlib.contextmanager
def under_jobs():
    def events():
        return re.findall(r"^(\d{3}) \(", as_user("cat job.log"), re.MULTILINE)

    as_user(f"rm -f job.log; condor_submit <<END\n{JOBS}END")
    wait_for("a job to start", lambda: "001" in events(), 600)
    yield
    before = events().count("005")
    wait_for("more jobs to end", lambda: events().count("005") >= before + 3, 600)
    assert not {"002", "004", "007", "009", "012", "022", "024"} & set(events())
    print(f"{events().count('005')} jobs finished")
    as_user("condor_rm -all")


def keys():
    return dict(zip(KEYS, vm.shell(f"sysctl -n {' '.join(KEYS)}").split()))


def state():
    files = "find /etc /usr/local /var/lib /run -name '*poolnet*'"
    return keys(), vm.shell(f"nft list tables; {files}")


def assert_all_is_in_force():
    assert vm.shell("getenforce") == "Enforcing"
    assert keys() == KEYS
    assert vm.shell("pgrep -x poolnet-port")
    assert vm.shell("systemctl is-active poolnet-watch") == "active"
    assert not vm.admits_its_neighbour(9618)
    assert vm.NEIGHBOUR in vm.shell("nft list set inet poolnet_callers refused4")
    assert vm.shell("nft list table ip poolnet_fail_fast")
    assert not play("site.yml", "--check", **SETTINGS).changed


def assert_no_file_of_ours_was_denied():
    # HTCondor's own daemons fill the log, so grep fails only if nothing is audited.
    denials = vm.shell("grep -ah 'avc: *denied' /var/log/audit/audit.log*").splitlines()
    ours = [line for line in denials if re.search(r'poolnet|"nft"', line)]
    logged = f"{LOGGED_FOR_THE_DAEMON}|{LOGGED_FOR_THE_STARTD}"
    assert [line for line in ours if not re.search(logged, line)] == []


@pytest.mark.timeout(5400)
def test_a_takeover_outlasts_a_power_cut_and_a_reboot_and_is_removed():
    vm.shell(SITE)
    start = state()
    assert vm.admits_its_neighbour(9618)
    with under_jobs():
        play("site.yml", **SETTINGS)
    for event in (vm.cut_power, vm.reboot):
        event()
        assert_all_is_in_force()

    vm.shell("sysctl net.netfilter.nf_conntrack_udp_timeout=3600")
    vm.shell(f"sysctl {CONNTRACK}=4096; {FILL}")
    assert "conntrack_full" in faults(fleet()[1]["hosts"][vm.NAME])
    with under_jobs():
        play("site.yml", "-i", str(STATE / "pool-fixes.yml"), "--tags=sysctl", **SETTINGS)
        assert "conntrack_full" not in faults(fleet()[1]["hosts"][vm.NAME])
        play("playbooks/remove.yml")
    assert state() == start
    assert vm.admits_its_neighbour(9618)
    assert_no_file_of_ours_was_denied()
