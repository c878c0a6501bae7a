"""Builds the daemon's file and hands it to the module of the same name."""

from __future__ import annotations

import base64
import zlib

from ..module_utils._shared_port.interface import Request, Result
from ..plugin_utils._daemon_file import build_daemon_file
from ..plugin_utils._node_action import NodeAction, OldPythonError
from ..plugin_utils._variables import Variables


class ActionModule(NodeAction):
    def act(self, given: Variables) -> Result:
        program, version = self.cache.once("daemon", _packed_daemon)
        request = Request(
            state=self._task.args["state"],
            condor_config=given.poolnet_condor_config,
            program=program,
            version=version,
            implementation=given.shared_port_implementation,
            needs_broker=given.pool_collector_ccb and self.own_kinds() == ["worker"],
            port=given.poolnet_port,
            max_waiting=given.shared_port_max_waiting,
            metrics_file=given.shared_port_metrics_file,
            restart=given.shared_port_restart,
            timeout=given.shared_port_timeout,
            allow_unguarded_swap=given.shared_port_allow_unguarded_swap,
        )
        try:
            return self.converge("_shared_port", request, Result)
        except OldPythonError as error:
            if request["implementation"] == "python":
                raise
            self.notes.append(f"The stock daemon serves here, because {error}")
            return Result(
                implementation="stock",
                staged=False,
                moved=False,
                pending_restart=[],
                has_collector_file=False,
            )


def _packed_daemon() -> list[str]:
    content, version = build_daemon_file()
    return [base64.b64encode(zlib.compress(content)).decode(), version]
