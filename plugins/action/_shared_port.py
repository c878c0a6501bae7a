"""Builds the daemon's file and hands it to the module of the same name."""

from __future__ import annotations

import base64
import zlib

from ..plugin_utils._action import Result
from ..plugin_utils._daemon_file import build_daemon_file
from ..plugin_utils._node_action import NodeAction, OldPythonError


class ActionModule(NodeAction):
    def act(self) -> Result:
        daemon = self.memo.once("daemon", _packed_daemon)
        implementation = self.variables["shared_port_implementation"]
        try:
            return self.on_node(
                "_shared_port",
                state=self.state,
                **daemon,
                implementation=implementation,
                port=self.variables["poolnet_port"],
                max_waiting=self.variables["shared_port_max_waiting"],
                metrics_file=self.variables["shared_port_metrics_file"],
                restart=self.variables["shared_port_restart"],
            )
        except OldPythonError as error:
            if implementation == "python":
                raise
            return {
                "notes": [f"The stock daemon serves here, because {error}"],
                "implementation": "stock",
                "staged": False,
                "pending_restart": [],
            }


def _packed_daemon() -> dict[str, str]:
    content, version = build_daemon_file()
    return {"program": base64.b64encode(zlib.compress(content)).decode(), "version": version}
