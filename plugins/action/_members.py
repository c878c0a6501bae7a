"""Renders the members file, for playbooks/members.yml."""

from __future__ import annotations

from ..plugin_utils._action import PoolAction
from ..plugin_utils._members import render_members
from ..plugin_utils._variables import Variables


class ActionModule(PoolAction):
    def act(self, given: Variables) -> dict[str, object]:
        path = given.pool_firewall_export_folder.resolve() / "pool-members.json"
        return {"path": str(path), "text": render_members(self.pool)}
