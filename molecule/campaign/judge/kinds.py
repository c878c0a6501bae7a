"""The kinds of cause. This is the only place that knows the product's ids."""

from __future__ import annotations

from ..plan import Act, Pool

# An id has one kind. One that names only an effect, such as lost jobs, has none.
_FINDINGS = {
    "cut": "host_unreachable path_broken peer_unreachable collector_unreachable ccb_unregistered"
    " path_stalled",
    "lossy": "path_lossy",
    "slow": "path_slow",
    "size": "path_mtu",
    "names": "name_unresolved dns_slow collector_moved",
    "daemon": "daemon_down daemon_crashing daemon_stopped daemon_silent endpoint_busy"
    " negotiator_missing starters_failing",
    "disk": "disk_full",
    "service": "transfers_failing need_unmet",
}
KIND_OF_FINDING = {finding: kind for kind, ids in _FINDINGS.items() for finding in ids.split()}

_KINDS_OF_FAULT = {
    **dict.fromkeys(("drop", "reject", "reset", "route", "neighbour", "unplug"), ("cut",)),
    "loss": ("lossy",),
    "rate": ("slow", "lossy"),  # The router keeps to the rate by dropping packets.
    "delay": ("slow",),
    "size": ("size",),
    **dict.fromkeys(("names_gone", "names_slow"), ("names",)),
    **dict.fromkeys(("killed", "stopped", "starter_exits"), ("daemon",)),
    "disk_full": ("disk",),
    "service_down": ("service",),
}


def right_kinds(fault: Act, pool: Pool) -> tuple[str, ...]:
    kinds = _KINDS_OF_FAULT[fault.what]
    return (*kinds, "service") if pool.service.name in (*fault.hosts, fault.peer) else kinds


def is_of_the_network(fault: Act) -> bool:
    return _KINDS_OF_FAULT[fault.what][0] not in ("daemon", "disk", "service")
