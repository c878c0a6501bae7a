"""What the watcher's command line gives it."""

from __future__ import annotations

import random
from pathlib import Path
from typing import NamedTuple

from ..._cedar.sinful import Address
from ..._pool_watch.lists import Lists


class Settings(NamedTuple):
    condor_config: str | None
    kinds: list[str]  # by the inventory
    keep_days: int
    megabytes: int
    metrics_file: Path | None
    # In a large pool only one worker in so many turns to the collector about a fault, or a fault
    # that all of them see would become the collector's too.
    one_in: int
    expiry_warning_days: int
    may_probe: bool
    servers: list[Address]
    lists: Lists = Lists()
    has_gate: bool = False

    def is_its_turn(self) -> bool:
        return self.kinds != ["worker"] or random.randrange(self.one_in) == 0  # noqa: S311
