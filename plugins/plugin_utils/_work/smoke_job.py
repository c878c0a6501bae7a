"""The smoke test's real job: has a submit node run it, and judges each worker by it."""

from __future__ import annotations

from ...module_utils._pool_smoke.interface import Request, Result
from ...module_utils._probe.interface import Probed
from .._ansible.node_action import NodeAction
from .._errors import HostError, InputError
from .._run.journal import Record
from .paths import paths_request
from .smoke import PROBED

_MAX_WORKERS = 500
_RESULT = Record[tuple[str, Result]]("job")  # by the run, with the submit node


def _workers(action: NodeAction) -> list[str]:
    in_run = set(action.task_vars["ansible_play_batch"])
    workers = (host for host in action.pool.members["worker"] if host in in_run)
    return [host for host in workers if action.variables_of(host).takes_logins]


def choose(action: NodeAction) -> dict[str, object]:
    given, submit_nodes = action.given, action.pool.members["submit"]
    if not given.pool_smoke_job_user:
        return {"submit_node": ""}
    if not 0 < (count := len(_workers(action))) <= _MAX_WORKERS:
        raise InputError(
            f"pool_smoke_job_user: the job is for 1 to {_MAX_WORKERS} workers, and this run has"
            f" {count:,} that passed its probes. Choose them with --limit."
        )
    answering = [host for host in submit_nodes if host in action.task_vars["ansible_play_batch"]]
    node = given.pool_smoke_job_submit_node or next(iter(answering or submit_nodes), "")
    if node not in submit_nodes:
        raise InputError(
            f"pool_smoke_job_submit_node: {node or 'there'} is no submit node of the inventory."
            " Name one."
        )
    return {"submit_node": "" if action.is_check else node}


def find_startd(action: NodeAction) -> None:
    run = action.account.run
    if (
        "worker" in action.own_kinds()
        and action.given.takes_logins
        and not PROBED.get(run, action.host)
    ):
        probed = action.call("paths", paths_request(action, {}, own=True, collectors=True), Probed)
        PROBED.put(probed, run, action.host)
        if probed["own"] and probed["own"]["problem"]:
            raise HostError(probed["own"]["problem"])


def submit(action: NodeAction) -> None:
    run, limit = action.account.run, action.given.pool_smoke_job_timeout
    own = {host: its["own"] for host in _workers(action) if (its := PROBED.get(run, host))}
    request = action.given.fill(
        Request,
        "pool_smoke_job",
        condor_config=action.variables_of(action.node).poolnet_condor_config,
        workers={host: its["daemons"].get("startd", "") for host, its in own.items() if its},
    )
    try:
        with action.waiting(f"for the test jobs to be matched and to end, up to {limit} s"):
            _RESULT.put((action.node, action.call("job", request, Result)), run)
    except HostError as error:
        raise InputError(str(error), action.node) from None


def judge(action: NodeAction) -> None:
    if found := _RESULT.get(action.account.run):
        (node, result), host, proved = found, action.host, action.account.proved
        if host in result["broken"]:
            raise HostError(f"{result['broken'][host]}. health.yml looks for the cause.")
        if host in result["untested"]:
            proved.append(f"Not tested: {result['untested'][host]}.")
        elif host in result["passed"]:
            proved.append(f"A job from {node} took a file there and back.")
