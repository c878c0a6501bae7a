"""Works out each value from the workload, what the node already has, and the user's overrides."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from .._condor.dropin import Value
from .._ports import Ports, condense, expand
from .kernel import Kernel
from .model import (
    BROKERED_SETTING,
    PORT_RANGE,
    RESERVED_PORTS,
    Need,
    Workload,
    condor_needs,
    kernel_needs,
    port_range,
)

# What HTCondor 23 and later have when nothing is set.
CONDOR_DEFAULTS = {
    "SOCKET_LISTEN_BACKLOG": 4096,
    "SHARED_PORT_MAX_FILE_DESCRIPTORS": 20000,
    "SCHEDD_MAX_FILE_DESCRIPTORS": 20000,
    "COLLECTOR_MAX_FILE_DESCRIPTORS": 10240,
    "TCP_KEEPALIVE_INTERVAL": 360,
    "CCB_HEARTBEAT_INTERVAL": 300,
}
_OVERRIDDEN = "set in pool_sysctl_overrides"
_Parsed = TypeVar("_Parsed")


def parse_range(value: str) -> Ports:
    return Ports.parse("-".join(value.split()))


def plan_condor(
    workload: Workload,
    site: Mapping[str, int],
    written: Mapping[str, str],
    overrides: Mapping[str, str],
    descriptor_ceiling: int,
) -> dict[str, Value]:
    """The settings to write: only those where the site's own value does not already suffice."""
    plan = {}
    for name, wanted in condor_needs(workload).items():
        need = wanted
        if name.endswith("_DESCRIPTORS"):
            # A daemon that may not raise its limit as far as it is told to exits, again and again.
            need = need._replace(value=min(need.value, descriptor_ceiling))
        if not _suffices(site[name], need):
            ours = int(written.get(name, need.value))  # which is never taken back
            plan[name] = Value(str(ours if _suffices(ours, need) else need.value), need.reason)
    if workload.is_brokered:
        plan[BROKERED_SETTING] = Value("True", "tells health that every worker has a broker")
    return plan | {name: Value(value, _OVERRIDDEN) for name, value in overrides.items()}


def plan_kernel(
    workload: Workload,
    kernel: Kernel,
    reserved: set[int],
    overrides: Mapping[str, str],
    backlog: int,
) -> dict[str, Value]:
    needs = kernel_needs(workload)
    plan = {}
    for key, wanted in needs.items():
        need = wanted
        if key == "net.core.somaxconn" and backlog > need.value:
            need = Need(backlog, "it caps SOCKET_LISTEN_BACKLOG")
        present = [int(value) for value in _present(kernel, key) if value.isdecimal()]
        best = (min if need.is_timer else max)([need.value, *present])
        plan[key] = Value(str(best), need.reason)
    ports, reason = port_range(workload, reserved)
    ranges = [ports, *_readable(parse_range, _present(kernel, PORT_RANGE))]
    widest = f"{min(each.low for each in ranges)} {max(each.high for each in ranges)}"
    plan[PORT_RANGE] = Value(widest, reason)
    plan[RESERVED_PORTS] = Value(
        condense(reserved), "no outbound connection may take the pool's port"
    )
    return plan | {key: Value(value, _OVERRIDDEN) for key, value in overrides.items()}


def reserved_at_boot(kernel: Kernel) -> set[int]:
    """The ports that the site's own files reserve."""
    values = (each.value for each in kernel.assignments(RESERVED_PORTS))
    return {port for ports in _readable(expand, values) for port in ports}


def _readable(parse: Callable[[str], _Parsed], values: Iterable[str]) -> list[_Parsed]:
    """A site's file may hold a value, such as a quoted one, that the kernel refuses too."""
    parsed = []
    for value in values:
        with contextlib.suppress(ValueError):
            parsed.append(parse(value))
    return parsed


def _present(kernel: Kernel, key: str) -> list[str]:
    """The live value, and the one that the site's files give it at boot."""
    at_boot = [each.value for each in kernel.assignments(key)][-1:]
    return [value for value in (kernel.read(key), *at_boot) if value]


def _suffices(present: int, need: Need) -> bool:
    return 0 < present <= need.value if need.is_timer else present >= need.value
