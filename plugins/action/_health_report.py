"""Prints the pool's verdict, writes its files, and names the hosts that are to fail."""

from __future__ import annotations

import contextlib
import time
from pathlib import Path

from ansible.utils.display import Display

from ..module_utils._node.changes import read_text, store
from ..module_utils._pool_health.findings import fails
from ..module_utils._text import counted
from ..plugin_utils._action import PoolAction
from ..plugin_utils._addresses import read_addresses
from ..plugin_utils._fleet.cases import HostResults, Results, facts_in, host_results
from ..plugin_utils._fleet.data import render_json, render_metrics
from ..plugin_utils._fleet.fixes import earlier_fixes, new_fixes, render_fixes
from ..plugin_utils._fleet.groups import at_fault
from ..plugin_utils._fleet.page import render_page
from ..plugin_utils._fleet.report import Report, build_report
from ..plugin_utils._fleet.summary import render_summary, verdict
from ..plugin_utils._internals import registered
from ..plugin_utils._pool import KINDS
from ..plugin_utils._retirement import single_addresses
from ..plugin_utils._variables import InputError, Variables

_MAX_BOOKED = 100  # Each prints a line, and every host's task reads the list.


class ActionModule(PoolAction):
    def act(self, given: Variables) -> dict[str, object]:
        results = self._results()
        report = build_report(self.pool.members, results, time.time(), self._inventory(results))
        Display().display(f"\n{render_summary(report)}")
        folder = given.pool_health_report_folder.resolve()
        if not self._task.check_mode:
            _write("pool_health_report_folder", folder / "pool-health.json", render_json(report))
            _write("pool_health_report_folder", folder / "pool-health.html", render_page(report))
            Display().display(f"In full: {folder / 'pool-health.html'} and pool-health.json\n")
            self._write_fixes(report, folder)
            if file := given.pool_health_metrics_file:
                _write("pool_health_metrics_file", file, render_metrics(report))
        booked = at_fault(report, given.pool_health_fail_on)[:_MAX_BOOKED]
        is_failure = fails(report["status"], given.pool_health_fail_on)
        return {"failed": is_failure and not booked, "booked": booked, "msg": verdict(report)}

    def _write_fixes(self, report: Report, folder: Path) -> None:
        members, path = self.pool.members, folder / "pool-fixes.yml"
        new = new_fixes(report, members, self.variables_of)
        sources = {Path(each).resolve() for each in self.task_vars["ansible_inventory_sources"]}
        if sources & {path, *path.parents}:
            # The next site.yml would apply it unread. Ansible passes over this extension.
            path = path.with_suffix(".new.txt")
            _write("pool_health_report_folder", path, render_fixes({}, new) if new else None)
        elif new or not path.exists():
            earlier = earlier_fixes(read_text(path), members)
            _write("pool_health_report_folder", path, render_fixes(earlier, new))
        if new:
            Display().display(f"Cures for {counted(len(new), 'host')}, for you to read: {path}\n")

    def _inventory(self, results: Results) -> dict[str, str]:
        """The host at each address. It takes a pass over the pool, so only if there is a caller."""
        records = (facts["callers"] for facts in facts_in(results).values())
        if any(each and each["listed"] for each in records):
            with contextlib.suppress(InputError):  # Then only the hosts that were asked are known.
                return {
                    address: host
                    for kind in KINDS
                    for host, networks in self.pool.addresses(kind).items()
                    for address in single_addresses(networks)
                }
        return {}

    def _results(self) -> dict[str, HostResults]:
        names = self._task.args["diagnoses"], self._task.args["paths"]
        results = {
            host: host_results(*(registered(self.task_vars, host, name) for name in names))
            for host in self.task_vars["ansible_play_hosts_all"]
        }
        if any(each["hosts"] for facts in facts_in(results).values() for each in facts["bearings"]):
            down = [self.variables_of(host) for host, its in results.items() if its.is_unreachable]
            with contextlib.suppress(InputError):  # Then their echoes are listed apart.
                for host, networks in read_addresses(down, has_peers=False).items():
                    addresses = [network.partition("/")[0] for network in networks]
                    results[host] = results[host]._replace(addresses=addresses)
        return results


def _write(variable: str, path: Path, text: str | None) -> None:
    try:
        store(path, text)
    except OSError as error:
        raise InputError(
            f"{variable}: cannot write in {path.parent}: {error.strerror}. Name another folder."
        ) from None
