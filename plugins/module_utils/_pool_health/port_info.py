"""The work and the result of the port_info module."""

from __future__ import annotations

from collections import Counter

from .._condor.layout import master_config
from .._condor.master import find_master
from .._node.sockets import unix_listeners
from .._text import counted
from .evidence import SHARED_PORT, Owner
from .host.census import NEEDS_ROOT, Census
from .host.ports import BUDGET_SETTINGS, port_budget
from .host.tcp import Connection, connections
from .instance import choose_instance
from .interface import DaemonSockets, PortInfoRequest, PortInfoResult

_MAX_PORTS = 20
_DIRECT = "only inbound connections share a port."
_BROKERED = "one whose worker has a broker is called back, and holds none."
_EXPLANATION = (
    "The shared port is for connections that come in: they all arrive at one port, and are passed"
    " to the daemon that they name. A connection that goes out still needs a local port of its own."
    " Each running job has a shadow on the submit node, which calls the job's worker and stays"
    " connected. So one outbound connection for each running job is what a working shared port"
    " looks like. A worker with a CCB broker calls back instead, and its jobs hold no port."
)


def describe_ports(request: PortInfoRequest) -> PortInfoResult:
    choose_instance(request["condor_config"])
    config = master_config(*BUDGET_SETTINGS)
    master = find_master(config)
    sockets, listeners = list(connections()), list(unix_listeners())
    census = Census(master)
    unchecked = [] if census.is_complete else [str(NEEDS_ROOT)]
    if master is None:
        state = "not running" if config else "not installed"
        unchecked.insert(0, f"HTCondor's sockets: it is {state} here.")
    budget = port_budget(config, sockets, census.running, census.descriptor_limit("schedd"))
    daemons = _sockets_by_daemon(sockets, census.owners, census.running)
    shadows = daemons["shadow"]["outbound"] if "shadow" in daemons else 0
    is_measured = budget.running_jobs > 0 and census.is_complete
    result: PortInfoResult = {
        "msg": "",
        "daemons": daemons,
        "running_jobs": budget.running_jobs,
        "ports_per_job": round(shadows / budget.running_jobs, 2) if is_measured else None,
        "ports": budget.describe(),
        "headroom": budget.headroom(),
        "bypassing": census.bypassing(sockets, listeners),
        "explanation": _EXPLANATION,
        "unchecked": unchecked,
    }
    result["msg"] = _message(result)
    return result


def _sockets_by_daemon(
    sockets: list[Connection], owners: dict[int, Owner], running: Counter[str]
) -> dict[str, DaemonSockets]:
    listening = {each.local.port for each in sockets if each.is_listening}
    daemons: dict[str, DaemonSockets] = {}
    for each in sockets:
        owner = owners.get(each.inode)
        if owner is None or not owner.is_daemon:
            continue
        row = daemons.setdefault(
            owner.name,
            DaemonSockets(processes=running[owner.name], listening=[], inbound=0, outbound=0),
        )
        if each.is_listening:
            row["listening"] = sorted({*row["listening"], each.local.port})[:_MAX_PORTS]
        elif each.remote.port:
            row["inbound" if each.local.port in listening else "outbound"] += 1
    return dict(sorted(daemons.items()))


def _message(result: PortInfoResult) -> str:
    if result["unchecked"]:
        return f"Not checked: {result['unchecked'][0]}"
    daemons = result["daemons"]
    shared = daemons[SHARED_PORT]["listening"] if SHARED_PORT in daemons else []
    inbound = sum(row["inbound"] for row in daemons.values())
    outbound = sum(row["outbound"] for row in daemons.values())
    parts = [
        f"The shared port is {shared[0]}." if shared else "No shared port daemon listens here.",
        f"HTCondor has {inbound:,} inbound and {outbound:,} outbound connections.",
    ]
    if result["running_jobs"]:
        parts.append(
            f"The shadows of {counted(result['running_jobs'], 'running job')} hold"
            f" {result['ports_per_job']:g} outbound each: "
            + (_BROKERED if (result["ports_per_job"] or 0) < 1 else _DIRECT)
        )
    if result["headroom"]:
        parts.append(f"There is room for {counted(result['headroom']['more_jobs'], 'more job')}.")
    if result["bypassing"]:
        parts.append(f"Outside the shared port: {', '.join(result['bypassing'])}.")
    return " ".join(parts)
