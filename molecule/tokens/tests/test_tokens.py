"""A worker that has only a token. Each fault is mended by doing what its fix says."""

import json
import re
import time

import pytest
from lab import jobs, pool, short_jobs
from lab.health import fleet, health
from lab.nodes import restart_condor
from lab.playbooks import play
from lab.podman import shell, wait_for, write
from lab.recordings import look
from lab.verdicts import only_cause, only_finding, require_healthy_host

FOLDER = "/etc/condor/tokens.d"
TOKEN, WORKER = f"{FOLDER}/pool", "worker1.pool.test"


@pytest.fixture(scope="module")
def site():
    """worker2's jobs run throughout."""
    pool.up()
    shell("worker1", "rm /etc/condor/passwords.d/POOL")
    short_jobs.start(["worker2"])
    play(
        "site.yml",
        "--tags=watch",
        pool_watch_metrics_file="/var/tmp/watch.prom",
        poolnet_expiry_warning_days=20,
    )
    yield
    assert short_jobs.account().harm == []


def give_token(file=TOKEN, seconds=None):
    lifetime = f"-lifetime {seconds}" if seconds else ""
    token = shell("cm", f"condor_token_create -identity condor@cm.pool.test {lifetime}")
    write("worker1", file, token + "\n", "600")
    return token


def give_expired_token(file):
    give_token(file, 1)
    time.sleep(3)


def test_a_token_with_days_left_and_no_secret_anywhere():
    token = give_token(seconds=5 * 86400)
    result = health("worker1")
    [end] = result["credentials"]
    assert end == {
        "kind": "token",
        "file": TOKEN,
        "expires": pytest.approx(time.time() + 5 * 86400, abs=600),
    }
    date = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(end["expires"]))
    assert (result["status"], result["findings"][0]["id"]) == ("warning", "credential_expiring")
    assert f"{TOKEN} expires on {date}" in result["msg"]
    wait_for(
        "the watcher", lambda: "credential_expiring" in shell("worker1", "cat /var/tmp/*.prom")
    )
    seen = look("-vvv")
    kept = "journalctl; cat /var/tmp/*.prom /run/poolnet-watch/* /var/lib/poolnet-watch/*"
    on_node = shell("worker1", f"({kept}) | tr -cd '[:print:]'")
    assert "credential_expiring" in on_node
    everything = json.dumps([result, seen.report, seen.recording]) + seen.run.output + on_node
    assert [part for part in token.split(".") if part in everything] == []
    give_token()
    require_healthy_host("worker1")


def test_the_command_warns_as_early_as_the_variable_says():
    give_token(seconds=17 * 86400)
    only_finding("worker1", "credential_expiring", "warning")
    give_token()
    require_healthy_host("worker1")


def test_an_old_token_counts_only_if_the_daemons_present_it():
    give_expired_token(f"{FOLDER}/z-old")
    restart_condor("worker1")
    assert jobs.runs_on(WORKER, 120)
    require_healthy_host("worker1")

    shell("worker1", f"mv {FOLDER}/z-old {FOLDER}/a-old")
    restart_condor("worker1")
    found = only_cause(fleet, "authentication_failed", "critical", "worker1")
    assert f"{FOLDER}/a-old expired on" in found["summary"]
    assert not jobs.runs_on(WORKER, 24)
    give_token(f"{FOLDER}/a-old")
    assert jobs.runs_on(WORKER, 120)
    require_healthy_host("worker1")
    shell("worker1", f"rm {FOLDER}/a-old")


@pytest.mark.parametrize(
    ("fault", "cause"), [("chown condor", "its owner is uid"), ("chmod 644", "others may read it")]
)
def test_a_token_file_that_htcondor_will_not_read(fault, cause):
    shell("worker1", f"{fault} {TOKEN}")
    assert cause in only_finding("worker1", "authentication_failed", "warning")["summary"]
    restart_condor("worker1")
    found = only_finding("worker1", "authentication_failed", "critical")
    assert cause in found["summary"]
    shell("worker1", "; ".join(re.findall(r"`(.*?)`", found["fix"])))
    assert jobs.runs_on(WORKER, 120)
    require_healthy_host("worker1")
    require_healthy_host("cm")
