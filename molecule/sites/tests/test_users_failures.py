"""What users bring about themselves stops no run."""

import re

import pytest
from lab import jobs, mishaps
from lab.faults import configured
from lab.playbooks import play
from lab.podman import shell
from lab.sites import OUR_DROP_IN

WATCHED_LOG = {"submit1": "SchedLog", "worker1": "StartLog"}
BAD_END = re.compile(r"exited with status (107|112)|PREEMPT is TRUE")
# On a slow machine the last clusters start only after the run, so two holds go first.
EVERY_KIND = (["over-its-limit"] * 2 + list(mishaps.MISHAPS), mishaps.USERS, 1)
ONE_CLUSTER = (["misspelt-output"], mishaps.USERS[:1], 8)
ALL_OVER_THEIR_LIMIT = (["over-its-limit"] * 2, mishaps.USERS, 4)


@pytest.fixture(scope="module", autouse=True)
def _users():
    mishaps.add_users()


@pytest.mark.parametrize(
    ("node", "trouble"),
    [
        pytest.param("submit1", ONE_CLUSTER, marks=pytest.mark.idle, id="submit-one-cluster"),
        pytest.param("submit1", EVERY_KIND, id="submit-every-kind"),
        pytest.param("worker1", ALL_OVER_THEIR_LIMIT, id="worker-memory"),
        pytest.param("worker1", EVERY_KIND, id="worker-every-kind"),
    ],
)
def test_users_failures_stop_neither_a_rollout_nor_a_removal(node, trouble):
    log = f"/var/log/condor/{WATCHED_LOG[node]}"
    # Only a host that has a job is watched.
    with (
        # The holds have to fall into the few seconds for which the run observes it.
        configured("submit1", "PERIODIC_EXPR_INTERVAL = 2"),
        configured("worker1", mishaps.POLICY),
        jobs.sleeping(1, "worker1.pool.test"),
    ):
        for playbook, test in (("site.yml", "-e"), ("playbooks/remove.yml", "! -e")):

            def has_begun(test=test):
                return shell(node, f"[ {test} {OUR_DROP_IN} ] && echo yes", check=False)

            before = len(BAD_END.findall(shell(node, f"cat {log}")))
            with mishaps.happening(*trouble, once=has_begun):
                play(playbook, f"--limit={node}", "--tags=shared_port")
                assert len(BAD_END.findall(shell(node, f"cat {log}"))) >= before + 2
