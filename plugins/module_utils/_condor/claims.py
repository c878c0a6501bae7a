"""Has each of a startd's claims end with its job, in slots of every type."""

from __future__ import annotations

import re

from .raw_settings import RawSettings

WORKLIFE = "CLAIM_WORKLIFE"
# For the start of a job that was on its way. A reconfig can first stall a busy startd for 10 s.
_GRACE = 60


def ending_with_their_jobs(since: float) -> str:
    """A plain 0 also ends a claim that is between two jobs, and the next one's start fails."""
    return f'(Activity == "Idle" && time() < {since + _GRACE:.0f}) ? -1 : 0'


def for_every_slot(name: str, site: RawSettings) -> list[str]:
    """That setting, and those forms of it for a slot or a type of slot that would outrank it."""
    form = re.compile(rf"SLOT(_TYPE_)?[0-9]+_{name}")
    return [name, *(key for key, each in site.in_force() if form.fullmatch(key) and each.value)]
