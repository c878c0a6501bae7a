"""Takes the `step` of the smoke test that the task names."""

from __future__ import annotations

from collections.abc import Mapping

from ..plugin_utils._ansible.node_action import NodeAction
from ..plugin_utils._work import smoke, smoke_job
from ..plugin_utils._work.part import Step

_STEPS: dict[str, Step] = {
    "servers": smoke.find_servers,
    "node": smoke.probe_node,
    "from_servers": smoke.probe_from_servers,
    "verdict": smoke.judge_node,
    "surveyed": smoke.pass_sound_nodes,
    "job.choose": smoke_job.choose,
    "job.startd": smoke_job.find_startd,
    "job.submit": smoke_job.submit,
    "job.verdict": smoke_job.judge,
}


class ActionModule(NodeAction):
    def act(self) -> Mapping[str, object]:
        return _STEPS[self.arguments["step"]](self) or {}
