"""Prints the pool's verdict, writes its JSON and its page, and sets the exit status."""

from __future__ import annotations

import json
import time
from pathlib import Path

from ansible.utils.display import Display

from ..module_utils._node.changes import store
from ..module_utils._pool_health.findings import fails
from ..plugin_utils._action import PoolAction, Result
from ..plugin_utils._fleet.page import render_page
from ..plugin_utils._fleet.report import HOST_RESULT, PATHS_RESULT, build_report
from ..plugin_utils._fleet.summary import render_summary, verdict
from ..plugin_utils._pool import all_hosts
from ..plugin_utils._variables import InputError


class ActionModule(PoolAction):
    def act(self) -> Result:
        in_play = set(self.task_vars["ansible_play_hosts_all"])
        results = {}
        for host in filter(in_play.__contains__, all_hosts(self.pool.members)):
            own, probed = self.results_of(host, HOST_RESULT, PATHS_RESULT)
            results[host] = own, probed
        report = build_report(self.pool.members, results, time.time())
        Display().display(f"\n{render_summary(report)}")
        folder = Path(self.variables["pool_health_report_folder"]).expanduser().resolve()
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
        is_failure = fails(report["status"], self.variables["pool_health_fail_on"])
        return {"failed": is_failure, "msg": verdict(report)}
