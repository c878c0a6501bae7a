"""When site.yml last changed each of its parts on this host."""

from __future__ import annotations

import contextlib
from pathlib import Path

from ..._condor import our_files
from ..._condor.settings_file import ADDED, COLLECTOR
from ..._node.changes import stat_of
from ..._node.errors import NodeError
from ..._node.lock import is_free
from ..._pool_firewall.state import FILE as FIREWALL
from ..._pool_sysctl.kernel import Kernel
from ..._pool_watch import places
from ..._shared_port import settings


def last_written() -> dict[str, float] | None:
    """Of the parts that are here. None without root, and while a run is at work here."""
    with contextlib.suppress(NodeError, OSError):
        if is_free():
            times = {part: _times_of(files) for part, files in _files().items()}
            return {part: max(found) for part, found in times.items() if found}
    return None


def _files() -> dict[str, list[Path]]:
    recorded = {path.stem.removeprefix(our_files.PREFIX): path for path in our_files.recorded()}

    def drop_ins(*names: str) -> list[Path]:
        return [recorded[name] for name in names if name in recorded]

    return {
        "sysctl": [Kernel().file, *drop_ins("tuning", "outbound", ADDED)],
        "shared_port": [settings.PROGRAM, *drop_ins("shared-port")],
        "collector": drop_ins(COLLECTOR),
        "firewall": [FIREWALL],
        "watch": [places.UNIT_FILE],
    }


def _times_of(files: list[Path]) -> list[float]:
    return [found.st_mtime for found in map(stat_of, files) if found]
