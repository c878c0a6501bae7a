"""Takes the `step` of the pool's discovery that the task names."""

from __future__ import annotations

from collections.abc import Mapping

from ..plugin_utils._ansible.node_action import NodeAction
from ..plugin_utils._work import discover
from ..plugin_utils._work.part import Step

_STEPS: dict[str, Step] = {"ask": discover.ask, "write": discover.write}


class ActionModule(NodeAction):
    def act(self) -> Mapping[str, object]:
        return _STEPS[self.arguments["step"]](self) or {}
