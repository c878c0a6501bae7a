"""Takes the `step` of the pool's health report that the task names."""

from __future__ import annotations

from collections.abc import Mapping

from ..plugin_utils._ansible.node_action import NodeAction
from ..plugin_utils._work import health
from ..plugin_utils._work.part import Step

_STEPS: dict[str, Step] = {"host": health.diagnose, "paths": health.probe, "report": health.report}


class ActionModule(NodeAction):
    module = "poolnet.htcondor._health"

    def act(self) -> Mapping[str, object]:
        return _STEPS[self.arguments["step"]](self) or {}
