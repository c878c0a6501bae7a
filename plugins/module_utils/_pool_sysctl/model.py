"""From a workload to the limits that it needs. No I/O. docs/capacity.md gives the evidence."""

from __future__ import annotations

import math
from typing import NamedTuple

from .._ports import Ports

# One outbound connection for each running job, and as much again for transfers and TIME-WAIT.
PORTS_PER_JOB = 2
# A brokered job holds none. Its calls to the broker linger for a minute, in TIME-WAIT.
PORTS_PER_BROKERED_JOB = 0.25
BROKERED_SETTING = "POOLNET_WORKERS_HAVE_BROKERS"
SCHEDD_DESCRIPTORS_PER_JOB = 1
SYSTEM_FILES_PER_JOB = 20
# A node's master and startd each keep a connection, and it may register with CCB; then doubled.
COLLECTOR_DESCRIPTORS_PER_NODE = 6
SPARE = 1024
SAFETY_LEVEL = 0.8  # HTCondor turns connections away above this share of its descriptor limit

WIDEST_RANGE = Ports(1024, 65535)
KERNEL_RANGE = Ports(32768, 60999)
PORT_RANGE = "net.ipv4.ip_local_port_range"
RESERVED_PORTS = "net.ipv4.ip_local_reserved_ports"
CONNTRACK_MAX = "net.netfilter.nf_conntrack_max"
PROBES_PER_NODE = 20  # Each lingers for 10 s, and a lossy path gets more of them.
_MIN_BACKLOG, _MAX_BACKLOG = 4096, 65535
_MIN_CCB_HEARTBEAT = 30


class Workload(NamedTuple):
    kinds: frozenset[str]
    running_jobs: int  # 0 unless this is a submit node
    pool_size: int
    slots: int  # 0 unless this is a worker
    nat_idle_timeout: int  # 0 when there is no NAT
    is_brokered: bool = False  # every worker calls this submit node back

    @property
    def ports_per_job(self) -> float:
        return PORTS_PER_BROKERED_JOB if self.is_brokered else PORTS_PER_JOB

    @property
    def served_nodes(self) -> int:
        return self.pool_size if "central_manager" in self.kinds else 0


class Need(NamedTuple):
    value: int
    reason: str
    is_timer: bool = False  # a timer may be shorter than this; anything else may be larger


def outbound_ports(workload: Workload) -> int:
    """The outbound ports that HTCondor itself needs. The worker's share is the manual's."""
    return 5 + math.ceil(workload.ports_per_job * workload.running_jobs) + 5 * workload.slots


def port_range(workload: Workload, reserved: set[int]) -> tuple[Ports, str]:
    """The kernel's default range, widened just as far as the workload needs."""
    needed = outbound_ports(workload) + SPARE
    reason = f"{outbound_ports(workload)} outbound ports for HTCondor, and {SPARE} to spare"
    if usable_ports(KERNEL_RANGE, reserved) >= needed:
        return KERNEL_RANGE, reason
    low = WIDEST_RANGE.high + 1 - needed - len(reserved)
    return Ports(max(WIDEST_RANGE.low, min(low, KERNEL_RANGE.low)), WIDEST_RANGE.high), reason


def usable_ports(ports: Ports, reserved: set[int]) -> int:
    return ports.size - sum(map(ports.holds, reserved))


def backlog(workload: Workload) -> Need:
    burst = workload.running_jobs + 2 * workload.served_nodes
    size = min(max(_power_of_two(burst), _MIN_BACKLOG), _MAX_BACKLOG)
    if burst <= _MIN_BACKLOG:
        return Need(size, "HTCondor's default backlog holds this node's largest burst")
    return Need(size, f"room for {burst} clients at once: one for each job, two for each node")


def kernel_needs(workload: Workload) -> dict[str, Need]:
    needs = dict.fromkeys(("net.core.somaxconn", "net.ipv4.tcp_max_syn_backlog"), backlog(workload))
    connections = outbound_ports(workload._replace(is_brokered=False))
    connections += COLLECTOR_DESCRIPTORS_PER_NODE * workload.served_nodes
    probes = PROBES_PER_NODE * workload.pool_size if workload.kinds - {"worker"} else 0
    reason = f"four entries for each of {connections} connections, as closed ones linger"
    needs[CONNTRACK_MAX] = Need(
        _power_of_two(4 * connections + probes + 32768),
        f"{reason}, and {probes} for the watchers' probes" if probes else reason,
    )
    if workload.running_jobs:
        needs["fs.file-max"] = Need(
            SYSTEM_FILES_PER_JOB * workload.running_jobs + 32768,
            f"{SYSTEM_FILES_PER_JOB} open files for each of {workload.running_jobs} shadows",
        )
    if workload.kinds - {"worker"}:
        reason = f"all {workload.pool_size} nodes may be neighbours"
        for family in ("ipv4", "ipv6"):
            table = f"net.{family}.neigh.default"
            needs[f"{table}.gc_thresh2"] = Need(max(512, 2 * workload.pool_size), reason)
            needs[f"{table}.gc_thresh3"] = Need(max(1024, 4 * workload.pool_size), reason)
    if workload.nat_idle_timeout:
        needs["net.ipv4.tcp_keepalive_time"] = _keepalive(workload)
    return needs


def condor_needs(workload: Workload) -> dict[str, Need]:
    queue = backlog(workload)
    needs = {
        "SOCKET_LISTEN_BACKLOG": queue,
        "SHARED_PORT_MAX_FILE_DESCRIPTORS": Need(
            queue.value + SPARE, f"a full backlog of {queue.value} clients, and {SPARE} to spare"
        ),
    }
    if workload.running_jobs:
        needs["SCHEDD_MAX_FILE_DESCRIPTORS"] = _descriptors(
            SCHEDD_DESCRIPTORS_PER_JOB, workload.running_jobs, "jobs"
        )
    if workload.served_nodes:
        needs["COLLECTOR_MAX_FILE_DESCRIPTORS"] = _descriptors(
            COLLECTOR_DESCRIPTORS_PER_NODE, workload.served_nodes, "nodes"
        )
    if workload.nat_idle_timeout:
        timer = _keepalive(workload)
        needs["TCP_KEEPALIVE_INTERVAL"] = timer
        needs["CCB_HEARTBEAT_INTERVAL"] = timer._replace(value=max(timer.value, _MIN_CCB_HEARTBEAT))
    return needs


def _keepalive(workload: Workload) -> Need:
    timeout = workload.nat_idle_timeout
    return Need(max(1, timeout // 2), f"half the NAT's idle timeout of {timeout} s", is_timer=True)


def _descriptors(each: int, count: int, what: str) -> Need:
    return Need(
        math.ceil((each * count + SPARE) / SAFETY_LEVEL),
        f"{each} for each of {count} {what} and {SPARE} to spare, within 80% of the limit",
    )


def _power_of_two(number: int) -> int:
    return 1 << max(0, number - 1).bit_length()
