"""Builds the daemon's file and hands it to the module of the same name."""

from __future__ import annotations

import base64
import zlib

from ..plugin_utils._action import OldPythonError, PoolAction, Result
from ..plugin_utils._daemon_file import build_daemon_file


class ActionModule(PoolAction):
    def act(self) -> Result:
        daemon = build_daemon_file()
        implementation = self.variables["shared_port_implementation"]
        try:
            return self.on_node(
                "_shared_port",
                state=self.state,
                program=base64.b64encode(zlib.compress(daemon.content)).decode(),
                version=daemon.version,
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
