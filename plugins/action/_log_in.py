"""Finds out whether a host can be reached, with one command and no change."""

from __future__ import annotations

from ..plugin_utils._action import PoolAction
from ..plugin_utils._variables import Variables


class ActionModule(PoolAction):
    _requires_connection = True

    def act(self, _given: Variables) -> dict[str, object]:
        return {"ansible_facts": self.log_in()}
