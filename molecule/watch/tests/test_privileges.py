"""The statements of docs/security.md about the watcher, on a real node."""

import pytest
from lab import watchers
from lab.faults import meanwhile
from lab.podman import shell, wait_for
from lab.pool import can_connect

DAC_OVERRIDE, SETGID, SETUID, SYS_PTRACE = (1 << each for each in (1, 6, 7, 19))
FORGE = """
import sys, time
sys.path.insert(0, "/usr/local/bin/poolnet-health")
from poolnet._pool_health.history.ads import Finding, write_ad
from poolnet._pool_health.history.records import no_node
now = time.time()
found = Finding("disk_full", "critical", "<img src=x>", {}, first=now)
print('MyType = "Machine"', 'Name = "made-up"', 'Machine = "made-up"', sep="\\n")
print('MyAddress = "<10.77.0.21:9618>"')
print(write_ad(no_node(), [found], [(now, now)], now, is_sure=True))
"""


@pytest.fixture
def pid():
    return shell("submit1", f"systemctl show -P MainPID {watchers.UNIT}")


def test_it_has_four_capabilities_and_listens_nowhere(pid):
    status = dict(
        each.split(":\t", 1)
        for each in shell(
            "submit1", f"grep -E '^(Cap|NoNew|Seccomp:)' /proc/{pid}/status"
        ).splitlines()
    )
    assert {int(status[each], 16) for each in ("CapEff", "CapBnd")} == {
        DAC_OVERRIDE | SETGID | SETUID | SYS_PTRACE
    }
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    assert f"pid={pid}," not in shell("submit1", "ss -Hlntuxp")


def test_it_writes_only_to_its_own_folders_and_sees_no_password_or_ssh_key(pid):
    def can(test):
        return (
            shell("submit1", f"nsenter -t {pid} -m sh -c '{test}' && echo yes", check=False)
            == "yes"
        )

    folders = (
        "/etc",
        "/etc/condor",
        "/usr/bin",
        "/var/log/condor",
        "/var/spool/condor",
        "/home",
        "/root",
    )
    own = "/var/lib/poolnet-watch", "/run/poolnet-watch", "/tmp"
    assert [each for each in (*folders, *own) if can(f"test -w {each}")] == list(own)
    assert not can("grep -q root /etc/shadow || ls /etc/ssh/ssh_host*")
    assert shell("submit1", "ls /etc/ssh/ssh_host*")


def test_a_user_reads_only_the_summary_and_cannot_work_the_gate():
    def can(script):
        return shell("submit1", f"{script} > /dev/null && echo yes", user="submitter", check=False)

    assert can("cat /run/poolnet-watch/ad")
    assert not can("cat /var/lib/poolnet-watch/record.sqlite")
    assert not can("touch /run/poolnet-watch/kept-open")
    assert not can("test -w /usr/local/bin/poolnet-health")


def test_a_stranger_that_calls_is_never_called_back():
    rule = "ip saddr 10.77.0.11 tcp flags == syn counter"
    table = f"table ip calls {{ chain in {{ type filter hook input priority 0; {rule}; }}; }}"
    with meanwhile("gate", f"nft '{table}'", "nft delete table ip calls"):
        shell("gate", "sleep 10 | timeout 10 nc 10.77.0.11 9618", check=False)
        assert "packets 0 " in shell("gate", "nft list table ip calls")
        can_connect("submit1", "10.77.0.99")
        assert "packets 0 " not in shell("gate", "nft list table ip calls")


def test_a_worker_can_publish_under_another_name_and_its_text_stays_text():
    shell("worker1", "python3 - | condor_advertise UPDATE_STARTD_AD", stdin=FORGE)
    wait_for("its ad", lambda: "made-up" in watchers.command("cm", "pool --html /root/page")[1], 20)
    page = shell("cm", "cat /root/page")
    assert ("&lt;img src=x&gt;" in page, "<img" in page) == (True, False)
    gone = 'MyType = "Query"\nTargetType = "Machine"\nRequirements = Machine == "made-up"\n'
    shell("cm", "condor_advertise INVALIDATE_STARTD_ADS", stdin=gone)
