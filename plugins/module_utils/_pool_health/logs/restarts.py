"""Sets aside what daemons log while this host's master or shared port daemon starts."""

from __future__ import annotations

from bisect import bisect_left

from .bursts import Burst

_BEFORE, _AFTER = 20, 10  # seconds around the line that tells of the start
_EXPECTED_ANYWHERE = frozenset({"no_ad_file"})
_EXPECTED_OF_THIS_HOST = frozenset(
    {"refused", "timed_out", "went_silent", "update_failed", "query_failed", "caller_gave_up"}
)


def without_restart_noise(bursts: list[Burst], own_hosts: set[str]) -> list[Burst]:
    """A start explains a missing ad file, and failed calls to this host, but none to another."""
    events = [each for each in bursts if each.signature in {"starting", "port_opened"}]
    starts = sorted({moment for each in events for moment in (each.first, each.last) if moment})

    def is_near_a_start(moment: float | None) -> bool:
        index = bisect_left(starts, (moment or 0) - _AFTER)
        return index < len(starts) and starts[index] <= (moment or 0) + _BEFORE

    def is_noise(each: Burst) -> bool:
        is_expected = each.signature in _EXPECTED_ANYWHERE or (
            each.signature in _EXPECTED_OF_THIS_HOST and each.host in own_hosts
        )
        is_brief = (each.last or 0) - (each.first or 0) <= _BEFORE + _AFTER
        return is_expected and is_brief and is_near_a_start(each.last)

    return [each for each in bursts if not is_noise(each)]
