"""Prints the pool's verdict, writes its JSON and its page, and sets the exit status."""

from __future__ import annotations

import json
import time

from ansible.utils.display import Display

from ..module_utils._node.changes import store
from ..module_utils._pool_health.findings import fails
from ..plugin_utils._action import PoolAction
from ..plugin_utils._fleet.page import render_page
from ..plugin_utils._fleet.report import build_report, host_results
from ..plugin_utils._fleet.summary import render_summary, verdict
from ..plugin_utils._internals import registered
from ..plugin_utils._variables import InputError, Variables


class ActionModule(PoolAction):
    def act(self, given: Variables) -> dict[str, object]:
        names = self._task.args["diagnoses"], self._task.args["paths"]
        results = {
            host: host_results(*(registered(self.task_vars, host, name) for name in names))
            for host in self.task_vars["ansible_play_hosts_all"]
        }
        report = build_report(self.pool.members, results, time.time())
        Display().display(f"\n{render_summary(report)}")
        folder = given.pool_health_report_folder.resolve()
        if not self._task.check_mode:
            try:
                store(folder / "pool-health.json", json.dumps(report, indent=1) + "\n")
                store(folder / "pool-health.html", render_page(report))
            except OSError as error:
                raise InputError(
                    f"pool_health_report_folder: cannot write in {folder}: {error.strerror}."
                    " Name another folder."
                ) from None
            Display().display(f"In full: {folder / 'pool-health.html'} and pool-health.json\n")
        is_failure = fails(report["status"], given.pool_health_fail_on)
        return {"failed": is_failure, "msg": verdict(report)}
