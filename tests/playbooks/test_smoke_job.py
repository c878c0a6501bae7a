"""Who is asked to run smoke.yml's job, and who fails for it."""

import json

import pytest

USER = {"pool_smoke_job_user": " alice "}


def smoke(pool, *options, variables=USER, **faults):
    return pool.run("playbooks/smoke.yml", "-e", json.dumps(variables), *options, **faults)


def test_one_submit_node_runs_the_jobs_and_only_the_broken_worker_fails(pool):
    done = smoke(pool, "--limit=w1,w3", fails="w3")
    [(node, request)] = pool.requests("job").items()
    assert (node, request["user"], set(request["workers"])) == ("s1", "alice", {"w1", "w3"})
    assert done.failed == {"w3"}


def test_check_mode_submits_nothing(pool):
    assert smoke(pool, "--check").status == 0
    assert pool.requests("job") == {}


@pytest.mark.parametrize(
    "wrong",
    [
        {"pool_smoke_job_user": "root"},
        {"pool_smoke_job_commands": {"queue": 9}},
        {"pool_smoke_job_commands": {"priority": "1\nqueue 9"}},
        {"pool_smoke_job_submit_node": "w2"},
    ],
)
def test_a_wrong_value_is_named_and_submits_nothing(pool, wrong):
    done = smoke(pool, "--limit=w1", variables=USER | wrong)
    assert f"{next(iter(wrong))}: " in done.output
    assert done.status
    assert pool.requests("job") == {}
