"""The statements of docs/security.md about the watcher, on a real node."""

import pytest
from lab import watchers
from lab.podman import shell

DAC_OVERRIDE, SETGID, SETUID, SYS_PTRACE = (1 << each for each in (1, 6, 7, 19))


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
