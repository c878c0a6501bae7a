"""What a drain or a retirement of ours has put in a worker's START."""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from .config import Config
from .settings_file import DRAIN, SettingsFile

DRAINING: Final = "draining"
RETIRED: Final = "retired"
CLOSED = "False"  # the START of a retired worker
_CLAIMED = 'State == "Claimed"'
_END = re.compile(rf"\({_CLAIMED} \|\| time\(\) > ([0-9]+)\)")


class Drain(NamedTuple):
    state: str = ""
    end: float | None = None  # when the worker takes jobs again by itself

    def state_at(self, now: float) -> str:
        return "" if self.end and now > self.end else self.state


def takes_no_new_jobs(end: float | None) -> str:
    """The condition for START. A claim that was granted may still start its job."""
    return f"({_CLAIMED} || time() > {end:.0f})" if end else f"({_CLAIMED})"


def read_drain(config: Config) -> Drain:
    if not config.words("LOCAL_CONFIG_DIR"):
        return Drain()
    start = SettingsFile(DRAIN, config).written().get("STARTD.START")
    if not start:
        return Drain()
    if start == CLOSED:
        return Drain(RETIRED)
    end = _END.match(start)
    return Drain(DRAINING, int(end[1]) if end else None)
