"""Drains a worker, and restarts it once its jobs have ended."""

from __future__ import annotations

import time
from collections.abc import Callable

from ...module_utils._calls import Answer
from ...module_utils._drain.interface import Request, Result, Step
from ...module_utils._text import counted
from .._ansible.node_action import NodeAction
from .part import Part

_SLICE = 20  # for which one call waits, and so holds the node's lock
_GRACE = 600  # after which a worker takes jobs again, whatever has become of this run


def request_for(action: NodeAction, step: Step) -> Request:
    return action.given.fill(
        Request,
        "shared_port",
        step=step,
        only_if_pending=False,
        seconds=0,
        evict=False,
        leavers={},
        stopped=[],
        in_inventory=[],
    )


def take(action: NodeAction, request: Request) -> Result:
    return action.call("drain", request, Result)


def repeat(
    action: NodeAction, request: Request, is_done: Callable[[Result], bool], deadline: float
) -> Result:
    until = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(deadline))
    with action.waiting(f"for jobs to end, until {until} at most (poolnet_drain_timeout)"):
        while True:
            left = 0 if action.is_check else max(0, deadline - time.time())
            result = take(action, {**request, "seconds": min(_SLICE, left)})
            if is_done(result) or left <= _SLICE:
                return result


def _if_pending(action: NodeAction, step: Step = "foresee") -> Request:
    seconds = action.given.poolnet_drain_timeout + _GRACE
    return {**request_for(action, step), "only_if_pending": True, "seconds": seconds}


def _steps_after(action: NodeAction, answer: Answer) -> list[str]:
    if answer["result"]["is_draining"] and (jobs := answer["result"]["jobs"]):
        action.note("drain", f"The restart would wait for {counted(jobs, 'job')}.")
    return ["drain"]


def _restart(action: NodeAction) -> None:
    if not take(action, _if_pending(action, "drain"))["is_draining"]:
        return
    deadline = time.time() + action.given.poolnet_drain_timeout
    left = repeat(action, request_for(action, "wait"), lambda result: not result["jobs"], deadline)
    with action.waiting("for HTCondor to come back"):
        take(action, request_for(action, "resume" if left["jobs"] else "restart"))
    if left["jobs"]:
        jobs = counted(left["jobs"], "job")
        action.note(
            "drain",
            f"Not restarted, and taking jobs again: {jobs} outlasted poolnet_drain_timeout.",
        )
        action.account.put_off["drain"] = "the restart is still pending. Run restart.yml again."


PART = Part(_if_pending, _steps_after, {"drain": _restart})
