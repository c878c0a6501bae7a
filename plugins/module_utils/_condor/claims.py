"""Has each of a startd's claims end with its job."""

from __future__ import annotations

WORKLIFE = "STARTD.CLAIM_WORKLIFE"
_GRACE = 10  # for the reconfig, and the start of a job that was on its way


def ending_with_their_jobs(since: float) -> str:
    """A plain 0 also ends a claim that is between two jobs, and the next one's start fails."""
    return f'(Activity == "Idle" && time() < {since + _GRACE:.0f}) ? -1 : 0'
