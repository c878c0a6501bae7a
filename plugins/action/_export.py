"""Writes the pool's flows or its members, as `what` says, on the controller."""

from __future__ import annotations

from ansible.utils.display import Display

from ..module_utils._members import all_hosts
from ..module_utils._node.changes import Changes
from ..plugin_utils._ansible.action import PoolAction
from ..plugin_utils._errors import InputError
from ..plugin_utils._inventory.flow_table import as_csv, as_markdown, flow_rows
from ..plugin_utils._inventory.members_file import render_members
from ..plugin_utils._run.journal import PLAN
from ..plugin_utils._run.summary import as_diff


class ActionModule(PoolAction):
    def act(self) -> dict[str, object]:
        if self.arguments["what"] == "members":
            texts = {"pool-members.json": render_members(self.pool)}
            use = "Name it in poolnet_members_file, and export it again when the inventory changes."
        else:
            rows = flow_rows(map(self.variables_of, all_hosts(self.pool.members)), self.pool)
            texts = {"pool-flows.md": as_markdown(rows), "pool-flows.csv": as_csv(rows)}
            use = "Give them to whoever runs the firewalls between the pool's hosts."
        folder, changes = self.given.pool_firewall_export_folder, Changes(check_mode=self.is_check)
        verb, lines = "Would write" if self.is_check else "Wrote", []
        for name, text in texts.items():
            path = folder.resolve() / name
            try:
                is_new = changes.write(path, text)
            except OSError as error:
                raise InputError(
                    f"pool_firewall_export_folder: cannot write in {folder}: {error.strerror}. Name"
                    " another folder."
                ) from None
            lines.append(f"{verb} {path}." if is_new else f"{path} is up to date.")
        PLAN.put(None)
        Display().display("\n".join(["", *lines, use, ""]))
        return {"changed": bool(changes.made), "diff": list(map(as_diff, changes.made))}
