"""Refuses a workload that cannot fit, with the arithmetic. No I/O."""

from __future__ import annotations

from typing import NamedTuple

from .._node.errors import NodeError
from .._ports import Ports
from .model import (
    COLLECTOR_DESCRIPTORS_PER_NODE,
    RESERVED_PORTS,
    SAFETY_LEVEL,
    SCHEDD_DESCRIPTORS_PER_JOB,
    SPARE,
    Workload,
    outbound_ports,
    usable_ports,
)


class Resources(NamedTuple):
    """What the node has once it is tuned."""

    port_range: Ports
    reserved: set[int]
    condor_range: tuple[str, Ports] | None  # LOWPORT or OUT_LOWPORT, described, and its range
    schedd_descriptors: int
    collector_descriptors: int


class Limit(NamedTuple):
    jobs: int
    what: str
    fix: str


def job_limit(workload: Workload, resources: Resources) -> Limit:
    """The first limit that running jobs meet."""
    other_ports = outbound_ports(workload._replace(running_jobs=0))
    usable = usable_ports(resources.port_range, resources.reserved)
    descriptors, per_job = resources.schedd_descriptors, workload.ports_per_job
    limits = [
        Limit(
            int((usable - SPARE - other_ports) // per_job),
            f"the ephemeral port range {resources.port_range}: {usable} usable ports, less"
            f" {SPARE + other_ports} for other uses, at {per_job} for each job",
            "widen the range if it is narrower than 1024-65535, set pool_collector_ccb for every"
            " worker, add a submit node",
        ),
        Limit(
            (int(descriptors * SAFETY_LEVEL) - SPARE) // SCHEDD_DESCRIPTORS_PER_JOB,
            f"the schedd's {descriptors} descriptors: 80% of them, less {SPARE} to spare, at"
            f" {SCHEDD_DESCRIPTORS_PER_JOB} for each job",
            "raise fs.nr_open, or the container's descriptor limit, or your override",
        ),
    ]
    if resources.condor_range:
        described, ports = resources.condor_range
        limits.append(
            Limit(
                int((ports.size - other_ports) // per_job),
                f"{described}, which binds outbound connections too: {ports.size} ports, less"
                f" {other_ports} for other uses, at {per_job} for each job",
                "set pool_sysctl_free_outbound_ports, which keeps that range for what comes in",
            )
        )
    return min(limits)


def require_fit(workload: Workload, resources: Resources) -> None:
    _require_ports_to_dial_from(workload, resources)
    limit = job_limit(workload, resources)
    if workload.running_jobs > max(0, limit.jobs):
        raise NodeError(
            f"This node fails near {max(0, limit.jobs)} running jobs, and is to run"
            f" {workload.running_jobs}. The first limit is {limit.what}. To fix it: {limit.fix},"
            " or lower poolnet_running_jobs and MAX_JOBS_RUNNING."
        )
    if resources.condor_range and resources.condor_range[1].size < outbound_ports(workload):
        described, ports = resources.condor_range
        raise NodeError(
            f"This node needs {outbound_ports(workload)} outbound ports (5, and 5 for each of"
            f" {workload.slots} slots), and {described} allows {ports.size}. Set"
            " pool_sysctl_free_outbound_ports, which keeps that range for what comes in."
        )
    descriptors = resources.collector_descriptors
    nodes = (int(descriptors * SAFETY_LEVEL) - SPARE) // COLLECTOR_DESCRIPTORS_PER_NODE
    if workload.served_nodes > max(0, nodes):
        raise NodeError(
            f"This collector fails near {max(0, nodes)} nodes, and is to serve"
            f" {workload.served_nodes}. The first limit is its {descriptors} descriptors: 80% of"
            f" them, less {SPARE} to spare, at {COLLECTOR_DESCRIPTORS_PER_NODE} for each node."
            " Raise fs.nr_open or the container's descriptor limit, or lower poolnet_pool_size."
        )


def _require_ports_to_dial_from(workload: Workload, resources: Resources) -> None:
    ports, needed = resources.port_range, outbound_ports(workload) + SPARE
    usable = usable_ports(ports, resources.reserved)
    # Unless they take half of the range, its own size is at fault and not the reserved ports.
    if usable < min(needed, ports.size / 2):
        raise NodeError(
            f"The reserved ports leave {usable} of the range {ports} for outbound connections, and"
            f" this node needs {needed}. Reserve fewer in pool_sysctl_reserved_ports, or in"
            f" {RESERVED_PORTS} wherever that is set: pool_sysctl_overrides or /etc/sysctl.d."
        )
