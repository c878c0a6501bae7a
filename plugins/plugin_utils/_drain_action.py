"""What the actions of restart.yml and retire.yml share."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..module_utils._drain.interface import Request, Result, Step
from ._node_action import NodeAction

_SLICE = 20  # for which one call waits, and so holds the node's lock


class DrainAction(NodeAction):
    def request(self, step: Step) -> Request:
        return Request(
            condor_config=self.given.poolnet_condor_config,
            step=step,
            only_if_pending=False,
            seconds=0,
            evict=False,
            timeout=self.given.shared_port_timeout,
            leavers={},
        )

    def take(self, request: Request) -> Result:
        return self.converge("_drain", request, Result)

    def repeat(
        self, request: Request, is_done: Callable[[Result], bool], deadline: float
    ) -> Result:
        while True:
            left = 0 if self._task.check_mode else max(0, deadline - time.time())
            result = self.take({**request, "seconds": min(_SLICE, left)})
            if is_done(result) or left <= _SLICE:
                return result
