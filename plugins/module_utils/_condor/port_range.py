"""The range of ports to which HTCondor binds its outbound connections, if it is given one."""

from __future__ import annotations

from .._ports import Ports
from .config import Config

_RANGES = (("OUT_LOWPORT", "OUT_HIGHPORT"), ("LOWPORT", "HIGHPORT"))
RANGE_SETTINGS = tuple(name for pair in _RANGES for name in pair)


def outbound_range(config: Config) -> tuple[str, Ports] | None:
    """The setting, described, and its range."""
    for low, high in _RANGES:
        if config.text(low) and config.text(high):
            ports = Ports(config.integer(low, 0), config.integer(high, 0))
            if 0 < ports.low <= ports.high:  # HTCondor ignores any other.
                return f"{low}/{high} = {ports} ({config.source(low)})", ports
    return None
