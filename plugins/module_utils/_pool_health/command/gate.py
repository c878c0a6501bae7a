"""`poolnet-health gate`: shows this worker's gate, or keeps it open."""

from __future__ import annotations

import json
import re
import time

from ..._atomic import remove_file, replace_file
from ..._node.changes import read_text, stat_of
from ..._node.errors import NodeError
from ..._pool_watch.gate import why_bypassed
from ..._pool_watch.places import GATE_AD, KEPT_OPEN
from ..._pool_watch.service import is_gate_on
from ..findings import iso_time
from ..gate.refusals import LEASE

_TO_TAKE_EFFECT = 0.5


def gate(action: str) -> tuple[bool, str]:
    """Whether it is closed, and the words for that."""
    if not is_gate_on():
        raise NodeError("This host has no gate. Set pool_watch_gate: true, and run site.yml.")
    if action == "open":
        replace_file(KEPT_OPEN, b"")
    elif action == "auto":
        remove_file(KEPT_OPEN)
    if action != "show":
        time.sleep(_TO_TAKE_EFFECT)
    if closed := _closed():
        return True, closed
    if why := why_bypassed():
        return False, f"The gate cannot close, as {why}"
    if KEPT_OPEN.exists():
        return False, "The gate is kept open until `poolnet-health gate auto`, or a reboot."
    return False, "The gate is open."


def _closed() -> str:
    ad, status = (
        dict(re.findall(r"PoolnetClosed(\w+) = (.*)", read_text(GATE_AD))),
        stat_of(GATE_AD),
    )
    if not status or abs(time.time() - status.st_mtime) > LEASE or not ad["Since"].isdecimal():
        return ""
    jobs, why = json.loads(ad["To"]), json.loads(ad["Why"])
    return f"Closed to {jobs} since {iso_time(int(ad['Since']))}, as {why}."
