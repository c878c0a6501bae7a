"""Callers that HTCondor's ads name. Whoever sent an ad wrote it, so nothing in it is called."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator

from ..._cedar.sinful import find_sinful
from ..._condor.collector import status_rows
from ..._condor.config import Config
from ..._condor.schedds import Schedd
from ..rules import Caller
from .sign import MONITOR, SUBMIT, TRUSTED, WORKER, Sign, as_network

_SLOTS = ("Machine", "Slot", "StartD")
_SCHEDDS = ("Scheduler", "Submitter")
_VARIABLES = {
    **dict.fromkeys(_SLOTS, WORKER),
    **dict.fromkeys(_SCHEDDS, SUBMIT),
    "Negotiator": TRUSTED,
    "Collector": MONITOR,
}
# Whose daemons call each kind of node. Everything in a collector has called it.
_CALLED_BY = {
    "worker": (*_SCHEDDS, "Negotiator"),
    "submit": (*_SLOTS, "DaemonMaster", "Negotiator"),
}
_PRIVATE_NETWORK = "PRIVATE_NETWORK_NAME"
_TIMEOUT, _ABROAD_TIMEOUT = 30, 15


def advertised(kinds: Collection[str], port: int) -> list[Sign]:
    """Every address of every node that calls this kind of node: HTCondor may use any of them."""
    types = (name for kind in kinds for name in _CALLED_BY.get(kind, ()))
    wanted = " || ".join(f"MyType == {json.dumps(name)}" for name in dict.fromkeys(types))
    constraint = "true" if "central_manager" in kinds else wanted
    rows = status_rows("any", constraint, ("MyType", "Machine", "MyAddress"))
    private_network = Config([_PRIVATE_NETWORK], "MASTER").text(_PRIVATE_NETWORK)
    return [
        Sign(
            Caller(host, port),
            f"advertised by {_as_name(machine)}",
            _VARIABLES.get(kind, ""),
            manager=_as_name(machine) if kind == "Negotiator" else "",
        )
        for kind, machine, address in rows
        for host in hosts_in(address, private_network)
    ]


def workers_of(collector: str, port: int) -> list[Sign]:
    """Those of a pool that jobs flock to. They call back with each job's files."""
    rows = status_rows("startd", "true", ("MyAddress",), ("-pool", collector), _ABROAD_TIMEOUT)
    evidence = f"a worker of {_as_name(collector)}, to which jobs flock"
    return [
        Sign(Caller(host, port), evidence, WORKER) for (text,) in rows for host in hosts_in(text)
    ]


def running_jobs_of(schedd: Schedd, port: int) -> list[Sign]:
    _machines, addresses = schedd.workers(_TIMEOUT)
    private_network = schedd.setting(_PRIVATE_NETWORK)
    return [
        Sign(Caller(host, port), "runs a job of this submit node now", WORKER)
        for each in addresses
        for host in hosts_in(str(each), private_network)
    ]


def hosts_in(address: str, private_network: str = "") -> Iterator[str]:
    """None for a daemon behind CCB, whose calls come from a NAT's address.

    One on this host's `private_network` calls from its address there too.
    """
    sinful = find_sinful(address)
    if sinful and not sinful.is_behind_ccb:
        is_near = private_network and sinful.parameters.get("PrivNet") == private_network
        addresses = [*sinful.addresses, *(sinful.private_addresses if is_near else ())]
        yield from filter(None, (as_network(e.host) for e in addresses if "/" not in e.host))


def _as_name(text: str) -> str:
    return text if re.fullmatch(r"[\w.:-]{1,100}", text, re.ASCII) else "a host with an odd name"
