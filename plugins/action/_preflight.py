"""Checks a host's variables and the pool's addresses, before any node is touched."""

from __future__ import annotations

from ..plugin_utils._action import PoolAction, Result
from ..plugin_utils._flows import admission
from ..plugin_utils._pool import KINDS, kinds_of


class ActionModule(PoolAction):
    _requires_connection = False

    def act(self) -> Result:
        kinds = kinds_of(self.variables.host, self.members)
        if not kinds:
            return {"skipped": True, "msg": "not in the pool"}
        self.variables.check_all()
        if self._task.args.get("addresses"):
            admission(self.variables, self.members, self.addresses())
        # A host of several kinds takes its turn with the last of them.
        return {"turn": KINDS.index(kinds[-1]), "batches": self.variables["poolnet_batches"]}
