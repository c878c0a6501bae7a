"""A pool whose daemons log in by SSL. Each fault is mended by doing what its fix says."""

import re

import pytest
from lab import jobs, journey, pool, short_jobs
from lab.certificates import issue
from lab.nodes import restart_condor
from lab.podman import shell, wait_for, write
from lab.secure_sites import (
    AUTHORITIES,
    CERTIFICATE,
    KEY,
    MAP,
    MAP_FILE,
    give_certificate,
    ssl_site,
)
from lab.verdicts import on_host, only_cause, only_finding, require_healthy_host, words_of

AUTHORITY = issue("Site CA", 3000)
WORKER = "worker1.pool.test"
OF_OTHER_METHODS = re.compile("token|signing key|keytab|KDC", re.IGNORECASE)


@pytest.fixture(scope="module")
def site():
    pool.up(layout=ssl_site(AUTHORITY))
    journey.set_variables("metrics", pool_watch_metrics_file="/var/tmp/watch.prom")
    with journey.taken_over():
        yield


def date_of(issued):
    return issued.end.strftime("%Y-%m-%d %H:%M UTC")


def test_a_certificate_with_days_left(tmp_path):
    issued = give_certificate("worker1", AUTHORITY, days=5)
    metrics = tmp_path / "health.prom"
    found = only_cause(
        lambda: journey.health(pool_health_metrics_file=str(metrics)),
        *("credential_expiring", "warning", "worker1"),
    )
    assert f"{CERTIFICATE} expires on {date_of(issued)}" in found["summary"]
    sample = (
        f'host="{WORKER}",kind="certificate",file="{CERTIFICATE}"}} {issued.end.timestamp():.0f}'
    )
    assert sample in metrics.read_text()

    def watched():
        return shell("worker1", "cat /var/tmp/watch.prom")

    wait_for("the watcher", lambda: sample in watched() and "credential_expiring" in watched())
    kept = shell("worker1", "poolnet-health --json; journalctl -u poolnet-watch", check=False)
    assert shell("worker1", f"sed -n 2p {KEY}") not in kept + watched() + metrics.read_text()
    give_certificate("worker1", AUTHORITY, days=365)
    require_healthy_host("worker1")


def test_an_authority_with_days_left_and_one_that_nobody_needs():
    unrelated, old = issue("Unrelated", -5), issue("Site CA", 3, key=AUTHORITY.key)
    write("worker1", AUTHORITIES, unrelated.pem + old.pem)
    found = only_finding("worker1", "credential_expiring", "warning")
    assert f"Site CA in {AUTHORITIES} expires on {date_of(old)}" in found["summary"]
    write("worker1", AUTHORITIES, unrelated.pem + old.pem + AUTHORITY.pem)
    require_healthy_host("worker1")
    write("worker1", AUTHORITIES, AUTHORITY.pem)


def test_a_workers_certificate_has_expired():
    short_jobs.stop()
    issued = give_certificate("worker1", AUTHORITY, days=-1)
    expired = f"{CERTIFICATE} expired on {date_of(issued)}"
    assert expired in only_finding("worker1", "authentication_failed", "warning")["summary"]
    restart_condor("worker1")
    found = only_cause(journey.health, "authentication_failed", "critical", "worker1")
    assert expired in found["summary"]
    assert not OF_OTHER_METHODS.search(words_of(found))
    give_certificate("worker1", AUTHORITY, days=365)
    assert jobs.runs_on(WORKER, 120)
    journey.require_healthy()


def test_the_managers_certificate_has_expired():
    short_jobs.stop()
    issued = give_certificate("cm", AUTHORITY, days=-1)
    found = only_cause(journey.health, "credential_expired", "warning", "cm")
    assert f"{CERTIFICATE} expired on {date_of(issued)}" in found["summary"]
    [of_worker] = (e for e in on_host("worker1")["findings"] if e["severity"] != "info")
    assert "The collector's certificate has expired" in of_worker["summary"]
    give_certificate("cm", AUTHORITY, days=365)
    journey.require_healthy()


def test_a_map_file_that_matches_nobody_and_then_another_fault():
    short_jobs.stop()
    write("cm", MAP_FILE, MAP.replace("O=Site", "O=Other"))
    shell("cm", "condor_reconfig")
    restart_condor("worker1")
    found = only_finding("worker1", "permission_denied", "critical")
    run, report = journey.health()
    of_the_pool = [each for host in report["hosts"].values() for each in host["findings"]]
    for each in (found, *(each for each in of_the_pool if each["severity"] != "info")):
        assert MAP_FILE in each["fix"], run.output
        assert not re.search("ALLOW_|unmapped", each["fix"])
    assert "cm.pool.test" in report["causes"][0]["hosts"]
    write("cm", MAP_FILE, MAP)
    shell("cm", "condor_reconfig")
    assert jobs.runs_on(WORKER, 120)
    journey.require_healthy()

    shell("worker1", "systemctl stop condor")
    only_cause(journey.health, "daemon_down", "critical", "worker1")
    restart_condor("worker1")
    assert jobs.runs_on(WORKER, 120)


def test_the_entry_that_is_advised_admits_that_caller_and_no_other():
    short_jobs.stop()
    file = "/etc/condor/config.d/60-access.config"
    servers = "ALLOW_DAEMON = condor@pool.test/10.77.0.10/31\n"
    lists = servers + "ALLOW_ADVERTISE_MASTER = condor@pool.test\n"
    write("cm", file, lists)
    shell("cm", "condor_reconfig")
    restart_condor("worker1")
    fix = only_finding("cm", "permission_denied", "warning")["fix"]
    [entry] = re.findall(r"`(\S+/10.77.0.2(?:1|0/31))`", fix)
    assert "to ALLOW_ADVERTISE_STARTD here" in fix
    write("cm", file, f"{lists}ALLOW_ADVERTISE_STARTD = $(ALLOW_DAEMON) {entry}\n")
    shell("cm", "condor_reconfig")
    assert jobs.runs_on(WORKER, 120)
    for node, level in (("worker2", "ADVERTISE_STARTD"), ("worker1", "DAEMON")):
        assert "DENIED" in shell(node, f"condor_ping -type collector -verbose {level} 2>&1 || true")
    shell("cm", f"rm {file}; condor_reconfig")
    assert jobs.runs_on("worker2.pool.test", 120)
    journey.require_healthy()
