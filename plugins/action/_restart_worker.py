"""Restarts HTCondor on a worker where that is pending, once its jobs have ended."""

from __future__ import annotations

import time

from ..module_utils._text import counted
from ..plugin_utils._drain_action import DrainAction
from ..plugin_utils._variables import Variables

_GRACE = 600  # after which a worker takes jobs again, whatever has become of this run


class ActionModule(DrainAction):
    def act(self, given: Variables) -> dict[str, object]:
        seconds, drain = given.poolnet_drain_timeout, self.request("drain")
        drain.update({"only_if_pending": True, "seconds": seconds + _GRACE})
        if not self.take(drain)["is_draining"]:
            return {}
        left = self.repeat(self.request("wait"), lambda r: not r["jobs"], time.time() + seconds)
        jobs = counted(left["jobs"], "job")
        if left["jobs"] and not self._task.check_mode:
            self.take(self.request("resume"))
            self.notes.append(
                f"Not restarted, and taking jobs again: {jobs} outlasted poolnet_drain_timeout."
            )
            return {}
        if left["jobs"]:
            self.notes.append(f"The restart would wait for {jobs}.")
        self.take(self.request("restart"))
        return {}
