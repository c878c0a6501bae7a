"""Renders the pool's flows, for playbooks/flows.yml."""

from __future__ import annotations

from ..plugin_utils._action import PoolAction
from ..plugin_utils._flow_table import as_csv, as_markdown, flow_rows
from ..plugin_utils._pool import all_hosts
from ..plugin_utils._variables import Variables


class ActionModule(PoolAction):
    def act(self, given: Variables) -> dict[str, object]:
        rows = flow_rows(map(self.variables_of, all_hosts(self.pool.members)), self.pool)
        folder = given.pool_firewall_export_folder.resolve()
        texts = {"pool-flows.md": as_markdown(rows), "pool-flows.csv": as_csv(rows)}
        return {"files": {str(folder / name): text for name, text in texts.items()}}
