"""The watcher as a service: what it changes, what it outlasts, and how it goes."""

import time

import pytest
from lab import pool, watchers
from lab.faults import meanwhile, stopped
from lab.health import health
from lab.playbooks import play
from lab.podman import shell, wait_for, write
from lab.watchers import UNIT, asked, command, moment

STORE = f"/var/lib/{UNIT}"
SNAPSHOT = """
find /etc /usr/local /var/lib/poolnet* -type f ! -name ld.so.cache 2> /dev/null | xargs md5sum
sysctl net.core.somaxconn net.ipv4.ip_local_port_range; nft list ruleset
pgrep -x 'condor_(master|startd|schedd|collecto|shared_p)'
"""


def pause_the_startd():
    with stopped("worker1", "condor_startd"):
        wait_for("an incident", lambda: command("worker1", "history")[0] == 2)
    wait_for("its end", lambda: command("worker1", "history")[0] == 0)


def incidents(arguments=""):
    return [each["id"] for each in asked("worker1", f"history {arguments}")["incidents"]]


def test_it_adds_only_its_own_files_and_removal_leaves_none():
    play("playbooks/remove.yml", "--tags=watch")
    before = {node.name: set(shell(node.name, SNAPSHOT).splitlines()) for node in pool.POOL}
    wait_for(
        "the ads to go", lambda: "healthy" not in shell("cm", "condor_status -af PoolnetStatus")
    )
    assert shell("worker1", "pgrep -x tail || true") == ""
    planned = play("site.yml", "--tags=watch", "--check")
    assert planned.changed == set(before)
    assert {name: set(shell(name, SNAPSHOT).splitlines()) for name in before} == before
    play("site.yml", "--tags=watch")
    for name, lines in before.items():
        after = set(shell(name, SNAPSHOT).splitlines())
        assert lines <= after
        assert all("poolnet" in each for each in after - lines)
    assert not play("site.yml", "--tags=watch").changed
    play("playbooks/remove.yml", "--tags=watch")
    assert {name: set(shell(name, SNAPSHOT).splitlines()) for name in before} == before
    play("site.yml", "--tags=watch")


@pytest.mark.idle
def test_its_probes_add_no_line_to_any_log_and_one_variable_turns_them_off():
    # Every five minutes the stock daemon logs its own ad, whose lines have no date.
    logs = "cd /var/log/condor; grep -h ^[0-9] MasterLog SharedPortLog"
    logs += " | grep -v -e Cleared -e 'About to update statistics' || true"

    def calls():
        return int(shell("worker1", "nstat -azs TcpActiveOpens | tail -1").split()[1])

    time.sleep(15)
    before, first = [shell(node, logs) for node in ("worker1", "submit1")], calls()
    time.sleep(30)
    assert calls() - first > 20
    assert [shell(node, logs) for node in ("worker1", "submit1")] == before
    play("site.yml", "--tags=watch", "--limit=worker1", pool_watch_probes=False)
    time.sleep(20)
    first = calls()
    time.sleep(20)
    assert calls() == first
    play("site.yml", "--tags=watch", "--limit=worker1")


@pytest.mark.idle("worker1")
def test_no_user_reads_what_private_logs_have():
    with meanwhile("worker1", "chmod 750 /var/log/condor", "chmod 755 /var/log/condor"):
        pause_the_startd()
        assert "stopped by a signal" in command("worker1", "history")[1]
        as_a_user = "setpriv --reuid=65534 --regid=65534 --clear-groups"
        assert shell("worker1", f"{as_a_user} cat {STORE}/* 2> /dev/null || true") == ""
        told = shell("worker1", f"{as_a_user} poolnet-health history || true")
    assert "daemon_stopped" in told
    assert "stopped by a signal" not in told


def test_it_upgrades_in_place_and_keeps_its_record(edited_clone):
    shell("worker1", "pkill -KILL -x poolnet-health || true")
    wait_for(
        "systemd to start it again",
        lambda: shell("worker1", "pgrep -x poolnet-health", check=False),
    )
    first = shell("worker1", f"systemctl show {UNIT} -p MainPID")
    clone = edited_clone("status.py", "\n# A later release.\n")
    run = play("site.yml", "--tags=watch", "--limit=worker1", folder=clone)
    assert "restarted poolnet-watch.service" in run.output
    assert "90-poolnet-watch.config" not in run.output
    assert shell("worker1", f"systemctl show {UNIT} -p MainPID") != first
    play("site.yml", "--tags=watch", "--limit=worker1")


@pytest.mark.idle("worker1")
def test_the_record_outlasts_a_kill_and_a_reboot_and_shows_the_gap():
    pause_the_startd()
    assert "daemon_stopped began" in shell("worker1", f"journalctl -u {UNIT} -o cat")
    shell("worker1", "pkill -KILL -x poolnet-health; systemctl stop poolnet-watch")
    killed = time.time()
    wait_for("it to count as unwatched", lambda: command("worker1", "history")[0] == 3)
    pool.reboot("worker1")
    wait_for("it to watch again", lambda: command("worker1", "history")[0] == 0)
    result = health("worker1", fail_on="never")
    assert [each["id"] for each in result["incidents"]] == ["daemon_stopped", "host_rebooted"]
    gap = result["unwatched"][-1]
    assert killed - 35 < moment(gap["start"]) <= killed < moment(gap["end"])
    pool.wait_until_formed()


@pytest.mark.idle("worker1")
def test_what_happens_while_the_disk_is_full_is_written_afterwards():
    small = f"systemctl stop {UNIT}; mount -t tmpfs -o size=1m full {STORE}; systemctl start {UNIT}"
    back = f"systemctl stop {UNIT}; umount {STORE}; systemctl start {UNIT}"
    with meanwhile("worker1", small, back):
        fill = f"systemctl stop {UNIT}; cat /dev/zero > {STORE}/filler 2> /dev/null || true"
        with meanwhile("worker1", f"{fill}; systemctl start {UNIT}", f"rm {STORE}/filler"):
            with stopped("worker1", "condor_startd"):
                wait_for("its ad", lambda: "critical" in shell("worker1", f"cat /run/{UNIT}/ad"))
            assert "cannot be written" in shell("worker1", f"journalctl -u {UNIT} -o cat")
        wait_for("the incident", lambda: "daemon_stopped" in command("worker1", "history")[1])


@pytest.mark.idle("worker1")
def test_a_clock_that_steps_forward_by_a_year_and_back_loses_nothing():
    library = shell("worker1", "ls /usr/lib/*/faketime/libfaketime.so.1")
    file = f"/run/systemd/system/{UNIT}.service.d/time.conf"
    settings = f"LD_PRELOAD={library} FAKETIME_NO_CACHE=1 DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1"
    write("worker1", "/etc/faketimerc", "+0\n")
    write("worker1", file, f"[Service]\nEnvironment={settings}\n")
    restart = f"systemctl daemon-reload; systemctl restart {UNIT}"
    with meanwhile("worker1", restart, f"rm {file} /etc/faketimerc; {restart}"):
        pause_the_startd()
        write("worker1", "/etc/faketimerc", "+365d\n")
        time.sleep(5)
        shell("worker1", f"systemctl restart {UNIT}; sleep 5")  # which clears out what is old
        write("worker1", "/etc/faketimerc", "+0\n")
        wait_for("the step back", lambda: "clock_skewed" in incidents())
    assert incidents() == ["daemon_stopped", "clock_skewed"]


def test_a_site_that_replaces_the_list_of_cron_jobs_keeps_its_list_and_is_told():
    own = "/etc/condor/config.d/99-site.config"
    add = f"echo STARTD_CRON_JOBLIST = > {own}; condor_reconfig; sleep 2"
    play("playbooks/remove.yml", "--tags=watch", "--limit=worker1")
    with meanwhile("worker1", add, f"rm {own}; condor_reconfig; sleep 2"):
        run = play("site.yml", "--tags=watch", "--limit=worker1")
        assert "99-site.config, line 1 replaces STARTD_CRON_JOBLIST" in run.output
        assert not play("site.yml", "--tags=watch", "--limit=worker1").changed
        assert watchers.command("worker1", "history")[0] == 0


def test_a_server_whose_summary_is_refused_says_so_and_raises_no_alarm():
    levels = " ".join(f"-authz {each}" for each in ("READ", "ADVERTISE_SCHEDD", "ADVERTISE_MASTER"))
    limit = f"""cd /etc/condor; mv tokens.d/pool /root/
        condor_token_create -identity condor@cm.pool.test {levels} > /root/limited
        install -m 600 /root/limited tokens.d/pool; mv passwords.d/POOL /root/"""
    restore = "mv /root/pool /etc/condor/tokens.d/; mv /root/POOL /etc/condor/passwords.d/"
    with meanwhile("submit1", limit, restore):
        watchers.start_afresh()
        journal = f"journalctl -u {UNIT} -o cat --since -1min"
        wait_for("its word", lambda: "did not get this host's summary" in shell("submit1", journal))
        assert "UPDATE_AD_GENERIC" in shell("cm", "cat /var/log/condor/CollectorLog")
        assert health("cm")["status"] == "healthy"
    assert shell("submit1", "poolnet-health history", user="submitter").startswith("HEALTHY: ")
