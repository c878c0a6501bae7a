"""Chooses the submit node and the workers for the test job."""

from __future__ import annotations

from ..plugin_utils._action import PoolAction
from ..plugin_utils._variables import InputError, Variables

_MAX_WORKERS = 500


class ActionModule(PoolAction):
    def act(self, given: Variables) -> dict[str, object]:
        if not given.pool_smoke_job_user:
            return {"workers": [], "submit_node": ""}
        in_run, members = set(self.task_vars["ansible_play_batch"]), self.pool.members
        workers = [host for host in members["worker"] if host in in_run]
        if not 0 < len(workers) <= _MAX_WORKERS:
            raise InputError(
                f"pool_smoke_job_user: the job is for 1 to {_MAX_WORKERS} workers, and this run has"
                f" {len(workers):,} that passed its probes. Choose them with --limit."
            )
        answering = [host for host in members["submit"] if host in in_run] or members["submit"]
        node = given.pool_smoke_job_submit_node or next(iter(answering), "")
        if node not in members["submit"]:
            raise InputError(
                f"pool_smoke_job_submit_node: {node or 'there'} is no submit node of the inventory."
                " Name one."
            )
        return {"workers": [] if self._task.check_mode else workers, "submit_node": node}
