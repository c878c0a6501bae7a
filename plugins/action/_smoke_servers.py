"""Probes the batch's workers from every submit node and central manager at the same time.

A server may be outside the batch and the limit, so only a loop with delegate_to can reach it, and
Ansible takes a loop's items in turn. So each item starts its server's work in a process of its own,
over the connection that Ansible has set up for it, and the last item waits for them all.
"""

from __future__ import annotations

import json
import multiprocessing
from multiprocessing.connection import Connection
from typing import cast

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ..plugin_utils._internals import registered
from ..plugin_utils._node_action import OldPythonError
from ..plugin_utils._paths import Callee, PathAction
from ..plugin_utils._smoke import NodeResult, ServerResult, advertised_in
from ..plugin_utils._variables import InputError, Variables

_AT_ONCE = 64
# One process runs all the items of a loop, so these last from the first item to the last.
_started: dict[str, Connection] = {}
_finished: dict[str, ServerResult] = {}


class ActionModule(PathAction):
    def act(self, _given: Variables) -> dict[str, dict[str, ServerResult]]:
        server, is_last = str(self._task.delegate_to), self._task.args["is_last"]
        _started[server], writer = multiprocessing.Pipe(duplex=False)
        multiprocessing.get_context("fork").Process(
            target=self._work, args=(server, writer)
        ).start()
        writer.close()
        while len(_started) >= (1 if is_last else _AT_ONCE):
            oldest = next(iter(_started))
            _finished[oldest] = json.loads(_started.pop(oldest).recv_bytes())
        return {"servers": _finished if is_last else {}}

    def _work(self, server: str, writer: Connection) -> None:
        try:
            result = self._probe_from(server)
        except (AnsibleError, OldPythonError, InputError) as error:
            is_down = isinstance(error, AnsibleConnectionFailure)
            why = ["Ansible cannot run a module there.", *([] if is_down else [str(error)])]
            result = ServerResult(is_down=is_down, advertised={}, paths={}, unchecked=why)
        writer.send_bytes(json.dumps(result).encode())
        self.remove_remote_folder()

    def _probe_from(self, server: str) -> ServerResult:
        name = self._task.args["nodes"]
        batch = {
            host: cast("NodeResult", registered(self.task_vars, host, name)).get("advertised")
            for host in self.task_vars["ansible_play_batch"]
        }
        if not any(batch.values()):
            return ServerResult(is_down=False, advertised=None, paths={}, unchecked=[])
        config = self.variables_of(server).poolnet_condor_config
        own = batch[server] if server in batch else advertised_in(self.handoff(config))
        workers = [
            Callee(host, "startd", advertised)
            for host in self.pool.members["worker"]
            if (advertised := batch.get(host)) and host != server
        ]
        return ServerResult(is_down=False, advertised=own, **self.probe(workers, config))
