"""The outbound ports that this host has, uses and needs."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from ..._condor.config import Config
from ..._condor.layout import daemon_list
from ..._condor.port_range import RANGE_SETTINGS, outbound_range
from ..._pool_sysctl.capacity import Limit, Resources, job_limit
from ..._pool_sysctl.kernel import Kernel
from ..._pool_sysctl.model import (
    BROKERED_SETTING,
    KERNEL_RANGE,
    PORT_RANGE,
    PORTS_PER_JOB,
    RESERVED_PORTS,
    Workload,
    outbound_ports,
    usable_ports,
)
from ..._pool_sysctl.plan import CONDOR_DEFAULTS, parse_range
from ..._ports import Ports, expand
from ..interface import Headroom, PortUse
from .tcp import TIME_WAIT, Connection

BUDGET_SETTINGS = ("MAX_JOBS_RUNNING", "NUM_CPUS", BROKERED_SETTING)


class PortBudget(NamedTuple):
    ports: Ports
    setting: str  # what sets the range
    is_condors: bool  # HTCondor sets the range, and not the kernel
    size: int
    used: int
    time_wait: int = 0
    running_jobs: int = 0  # those of this schedd
    max_jobs_running: int = 0
    need_now: int = 0
    need_at_most: int = 0
    job_limit: Limit | None = None  # on a submit node
    ports_per_job: float = PORTS_PER_JOB

    def describe(self) -> PortUse:
        return {
            "range": str(self.ports),
            "set_by": self.setting,
            "size": self.size,
            "used": self.used,
            "time_wait": self.time_wait,
            "need_now": self.need_now,
            "need_at_full_load": self.need_at_most,
        }

    def headroom(self) -> Headroom | None:
        if self.job_limit is None:
            return None
        more, limit = self.job_limit.jobs - self.running_jobs, self.job_limit.what
        if (by_free_ports := int((self.size - self.used) / self.ports_per_job)) < more:
            more = by_free_ports
            limit = f"the {self.size - self.used} ports of {self.ports} that are free now"
        return {
            "running_jobs": self.running_jobs,
            "more_jobs": max(0, more),
            "limited_by": limit,
            "max_jobs_running": self.max_jobs_running,
        }


def port_budget(
    config: Config | None,
    connections: list[Connection],
    running: Counter[str],
    schedd_descriptors: int,
) -> PortBudget:
    kernel = Kernel()
    written = kernel.read(PORT_RANGE)
    ephemeral = parse_range(written) if written else KERNEL_RANGE
    reserved = expand(kernel.read(RESERVED_PORTS) or "")
    daemons = daemon_list(config) if config else set()
    # Shadows take most of a submit node's ports, and may have a range of their own.
    subsystem = "SHADOW" if "SCHEDD" in daemons else "STARTER"
    own = outbound_range(Config(RANGE_SETTINGS, subsystem)) if config else None
    setting, ports = own or (PORT_RANGE, ephemeral)
    barred = set() if own else reserved
    taken = [c for c in connections if ports.holds(c.local.port) and c.local.port not in barred]
    used = {each.local.port for each in taken}
    is_brokered = config is not None and config.boolean(BROKERED_SETTING, default=False)
    now = Workload(frozenset(), running["shadow"], 0, running["starter"], 0, is_brokered)
    full = now._replace(
        running_jobs=config.integer("MAX_JOBS_RUNNING", 0) if config and "SCHEDD" in daemons else 0,
        slots=config.integer("NUM_CPUS", 1) if config and "STARTD" in daemons else 0,
    )
    descriptors = schedd_descriptors or CONDOR_DEFAULTS["SCHEDD_MAX_FILE_DESCRIPTORS"]
    resources = Resources(ephemeral, reserved, own, descriptors, 0)
    return PortBudget(
        ports=ports,
        setting=setting,
        is_condors=own is not None,
        size=usable_ports(ports, barred),
        used=len(used),
        time_wait=len(used - {each.local.port for each in taken if each.state != TIME_WAIT}),
        running_jobs=now.running_jobs,
        max_jobs_running=full.running_jobs,
        need_now=outbound_ports(now),
        need_at_most=outbound_ports(full),
        job_limit=job_limit(full, resources) if "SCHEDD" in daemons else None,
        ports_per_job=now.ports_per_job,
    )
