"""A pool whose daemons log in by Kerberos. Each fault is mended by doing what its fix says."""

import re

import pytest
from lab import jobs, journey, pool, short_jobs
from lab.faults import configured, dropping, meanwhile
from lab.nodes import restart_condor
from lab.podman import shell
from lab.secure_sites import KDC, KEYTAB, give_keytab, kerberos_site, principal
from lab.verdicts import only_cause, only_finding, require_healthy_host, words_of

WORKER = "worker1.pool.test"
EVERY_HOST = [node.name for node in pool.POOL]
OF_OTHER_METHODS = re.compile("token|signing key|certificate", re.IGNORECASE)


@pytest.fixture(scope="module")
def site():
    pool.up(layout=kerberos_site())
    with journey.taken_over():
        yield
        for node in EVERY_HOST:
            assert not shell(
                node, "klist -A 2> /dev/null; find /tmp /run /root -name 'krb5cc*'", check=False
            )


def make_stale(node):
    shell(KDC, f"kadmin.local cpw -randkey {principal(node)}")


def kdc_stopped():
    return meanwhile(KDC, "systemctl stop krb5-kdc", "systemctl start krb5-kdc")


def test_a_stale_keytab_that_the_sessions_hide():
    make_stale("worker1")
    found = only_cause(journey.health, "authentication_failed", "warning", "worker1")
    assert f"The keytab {KEYTAB} is stale" in found["summary"]
    assert not OF_OTHER_METHODS.search(words_of(found))
    assert jobs.runs_on(WORKER, 120)
    give_keytab("worker1")
    journey.require_healthy()


def test_it_is_still_a_warning_where_a_query_needs_a_login_too():
    short_jobs.stop()
    with configured("cm", "SEC_READ_AUTHENTICATION = REQUIRED"):
        require_healthy_host("worker1")
        make_stale("worker1")
        assert "is stale" in only_finding("worker1", "authentication_failed", "warning")["summary"]
        give_keytab("worker1")
        require_healthy_host("worker1")


def test_the_managers_keytab_is_stale():
    short_jobs.stop()
    make_stale("cm")
    found = only_cause(journey.health, "authentication_failed", "warning", "cm")
    assert f"The keytab {KEYTAB} is stale" in found["summary"]
    give_keytab("cm")
    journey.require_healthy()


def test_a_dead_kdc_that_the_sessions_hide():
    short_jobs.stop()
    with kdc_stopped():
        found = only_cause(journey.health, "authentication_failed", "warning", *EVERY_HOST)
    assert "No KDC answers" in found["summary"]
    assert "Start the KDC" in found["fix"]
    journey.require_healthy()


def test_a_kdc_whose_packets_are_lost():
    short_jobs.stop()
    with dropping("worker1", "th sport 88"):
        found = only_finding("worker1", "authentication_failed", "warning")
    assert "No KDC answers" in found["summary"]
    require_healthy_host("worker1")


def test_a_worker_restarts_while_the_kdc_is_down():
    short_jobs.stop()
    with kdc_stopped():
        restart_condor("worker1")
        found = only_finding("worker1", "authentication_failed", "critical")
    assert "No KDC answers" in found["summary"]
    assert not re.search("stale|clock", words_of(found))
    assert jobs.runs_on(WORKER, 120)
    journey.require_healthy()
