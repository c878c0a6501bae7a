"""What tuning changes for real clients. It all runs on the stock daemon."""

import pytest
from lab import jobs
from lab.nodes import restart_condor, snapshot
from lab.playbooks import attempt, play
from lab.podman import shell, write

TUNE = ("site.yml", "--tags=sysctl")
BURST = 6000
# Run on the submit node: stop the schedd, send it a burst, wake it, and count its answers.
BURST_CLIENT = f"""
import os, re, resource, signal, socket, struct, subprocess, time
resource.setrlimit(resource.RLIMIT_NOFILE, (16384, 16384))
pid = int(subprocess.check_output(["pgrep", "-ox", "condor_schedd"]))
name = re.search(r"/(schedd_\\w+)", open("/proc/net/unix").read())[1].encode()
frame = lambda data: struct.pack(">BI", 1, len(data)) + data
request = frame(struct.pack(">q", 75) + name + b"\\0\\0" + struct.pack(">qq", -1, 0))
clients = []
os.kill(pid, signal.SIGSTOP)
try:
    for number in range({BURST}):
        clients.append(socket.create_connection(("127.0.0.1", 9618), 60))
        clients[-1].sendall(request + frame(struct.pack(">q", 60045)))
    for second in range(60):  # until the shared port daemon has read every request
        time.sleep(1)
        rows = subprocess.check_output(["ss", "-Htn", "sport = :9618"]).splitlines()
        if all(int(row.split()[1]) <= 13 for row in rows):
            break
finally:
    os.kill(pid, signal.SIGCONT)
def answered(client):
    try:
        return len(client.recv(21)) == 21
    except OSError:
        return False
print(sum(map(answered, clients)))
"""
NAT_TIMEOUT = 8
# A stateful firewall on the worker that forgets idle connections, as a NAT does.
NAT = f"""
nft 'add table inet nat_box; add chain inet nat_box in {{ type filter hook input priority 0; }}
add rule inet nat_box in ct state invalid drop'
sysctl -q net.netfilter.nf_conntrack_tcp_loose=0
sysctl -q net.netfilter.nf_conntrack_tcp_timeout_established={NAT_TIMEOUT}
"""
# Run on the central manager: reach the worker's master, stay idle, then ask.
IDLE_CLIENT = f"""
import socket, struct, sys, time
frame = lambda data: struct.pack(">BI", 1, len(data)) + data
client = socket.create_connection(("10.77.0.22", 9618), 3)
name = sys.argv[1].encode()
client.sendall(frame(struct.pack(">q", 75) + name + b"\\0\\0" + struct.pack(">qq", -1, 0)))
time.sleep({NAT_TIMEOUT + 4})
client.sendall(frame(struct.pack(">q", 60045)))
try:
    print("answered" if len(client.recv(21)) == 21 else "closed")
except TimeoutError:
    print("lost")
"""


@pytest.mark.idle
def test_a_port_range_that_is_too_small_is_refused_with_the_arithmetic():
    path = "/etc/condor/config.d/50-range.config"
    write("submit1", path, "LOWPORT = 9600\nHIGHPORT = 9700\n")
    before = snapshot()
    run = attempt(*TUNE, "--limit=submit1", poolnet_running_jobs="100")
    assert "submit1: This node fails near 48 running jobs, and is to run 100." in run.output
    assert f"LOWPORT/HIGHPORT = 9600-9700 ({path}, line 1)" in run.output
    assert snapshot() == before
    shell("submit1", f"rm {path}")


@pytest.mark.idle
def test_a_burst_that_overflows_the_untuned_backlog_passes_once_tuned():
    restart_condor("submit1")  # whose schedd may have another test's backlog
    untuned = int(shell("submit1", "python3", stdin=BURST_CLIENT))
    play(
        "site.yml", "--limit=submit1", shared_port_implementation="stock", shared_port_restart=True
    )
    tuned = int(shell("submit1", "python3", stdin=BURST_CLIENT))
    print(f"of {BURST} clients, {untuned} were answered untuned and {tuned} tuned")
    assert untuned <= 4097
    assert tuned == BURST


@pytest.mark.idle("worker2")
@pytest.mark.parametrize(
    ("implementation", "timeout", "outcome"),
    [
        ("stock", None, "lost"),
        ("stock", NAT_TIMEOUT, "answered"),
        ("auto", NAT_TIMEOUT, "answered"),
    ],
)
def test_an_idle_connection_outlives_a_nat_timeout_only_once_tuned(
    implementation, timeout, outcome
):
    play(
        *("site.yml", "--tags=sysctl,shared_port", "--limit=worker2"),
        shared_port_implementation=implementation,
        poolnet_nat_idle_timeout=timeout,
    )
    master = shell("worker2", "grep -o 'master_[0-9a-f_]*' /var/log/condor/.master_address")
    shell("worker2", NAT)
    try:
        assert shell("cm", f"python3 - {master}", stdin=IDLE_CLIENT) == outcome
    finally:
        shell("worker2", "nft delete table inet nat_box")


@pytest.mark.idle
def test_the_port_range_outlasts_a_restart_and_htcondors_own_script_still_runs(nodes):
    submit = nodes["submit1"]
    narrow = {"pool_sysctl_overrides": {"net.ipv4.ip_local_port_range": "20000 60000"}}
    play(*TUNE, "--limit=submit1", **narrow)
    submit.check_output("sysctl net.core.somaxconn=128")
    restart_condor("submit1")
    assert submit.check_output("sysctl -n net.ipv4.ip_local_port_range").split() == [
        "20000",
        "60000",
    ]
    assert submit.sysctl("net.core.somaxconn") == 4096  # raised by HTCondor's script
    play(*TUNE, "--limit=submit1", **narrow)
    restart_condor("submit1")
    assert submit.sysctl("net.core.somaxconn") == 16384
    assert not play(*TUNE, "--limit=submit1", **narrow).changed
    assert jobs.copy_files(1) == 1
    play("playbooks/remove.yml", "--limit=submit1")
    restart_condor("submit1")


def test_higher_limits_stay_reserved_ports_merge_and_a_later_file_is_named(nodes):
    cm = nodes["cm"]
    cm.check_output("sysctl net.core.somaxconn=30000 net.ipv4.ip_local_reserved_ports=40000-40002")
    write("cm", "/etc/sysctl.d/zz-site.conf", "net/ipv4/tcp_max_syn_backlog = 64\r\n")
    run = play(*TUNE, "--limit=cm", pool_sysctl_reserved_ports="40003, 50000")
    assert "/etc/sysctl.d/zz-site.conf overrides ours at the next boot, with 64" in run.output
    assert cm.sysctl("net.core.somaxconn") == 30000
    assert cm.sysctl("net.ipv4.ip_local_reserved_ports") == "9618,40000-40003,50000"
    cm.check_output("rm /etc/sysctl.d/zz-site.conf")
    play("playbooks/remove.yml", "--limit=cm")
    assert cm.sysctl("net.ipv4.ip_local_reserved_ports") == "40000-40002"
    cm.check_output("sysctl net.core.somaxconn=4096 net.ipv4.ip_local_reserved_ports=")
