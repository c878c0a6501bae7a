"""Has each of a startd's claims end with its job, in slots of every type."""

from __future__ import annotations

import re
import time

from .raw_settings import RawSettings
from .settings_file import SettingsFile

WORKLIFE = "CLAIM_WORKLIFE"
# For the start of a job that was on its way. A reconfig can first stall a busy startd for 10 s.
_GRACE = 60
_POLL = 6  # A startd applies its policy every five seconds.


def ending_with_their_jobs(since: float) -> str:
    """A plain 0 also ends a claim that is between two jobs, and the next one's start fails."""
    return f'(Activity == "Idle" && time() < {since + _GRACE:.0f}) ? -1 : 0'


def wait_for_idle_claims(drain: SettingsFile) -> None:
    """Before a drain is undone. HTCondor 25 tells the schedd that a claim closes, and then keeps it
    for the rest of the grace. Without the drain it would hold its slot until its lease ended.
    """
    if f"STARTD.{WORKLIFE}" in drain.written():
        age = max(0, time.time() - drain.path.stat().st_mtime)
        time.sleep(max(0, _GRACE + _POLL - age))


def for_every_slot(name: str, site: RawSettings) -> list[str]:
    """That setting, and those forms of it for a slot or a type of slot that would outrank it."""
    form = re.compile(rf"SLOT(_TYPE_)?[0-9]+_{name}")
    return [name, *(key for key, each in site.in_force() if form.fullmatch(key) and each.value)]
