"""Callers that HTCondor's ads name. Whoever sent an ad wrote it, so nothing in it is called."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator

from ..._cedar.sinful import find_sinful
from ..._condor.collector import as_rows, status_rows
from ..._node.commands import run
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
_TIMEOUT, _ABROAD_TIMEOUT = 30, 15


def advertised(kinds: Collection[str], port: int) -> list[Sign]:
    """Every address of every node that calls this kind of node: HTCondor may use any of them."""
    types = (name for kind in kinds for name in _CALLED_BY.get(kind, ()))
    wanted = " || ".join(f"MyType == {json.dumps(name)}" for name in dict.fromkeys(types))
    constraint = "true" if "central_manager" in kinds else wanted
    return [
        Sign(Caller(host, port), f"advertised by {_as_name(machine)}", _VARIABLES.get(kind, ""))
        for kind, machine, address in status_rows(
            "any", constraint, ("MyType", "Machine", "MyAddress")
        )
        for host in hosts_in(address)
    ]


def workers_of(collector: str, port: int) -> list[Sign]:
    """Those of a pool that jobs flock to. They call back with each job's files."""
    rows = status_rows("startd", "true", ("MyAddress",), ("-pool", collector), _ABROAD_TIMEOUT)
    evidence = f"a worker of {_as_name(collector)}, to which jobs flock"
    return [
        Sign(Caller(host, port), evidence, WORKER) for (text,) in rows for host in hosts_in(text)
    ]


def running_our_jobs(port: int) -> list[Sign]:
    query = ("-allusers", "-constraint", "JobStatus == 2", "-af:t", "StartdIpAddr")
    return [
        Sign(Caller(host, port), "runs a job of this submit node now", WORKER)
        for (text,) in as_rows(run("condor_q", *query, timeout=_TIMEOUT), 1)
        for host in hosts_in(text)
    ]


def hosts_in(address: str) -> Iterator[str]:
    """None for a daemon behind CCB, whose calls come from a NAT's address."""
    sinful = find_sinful(address)
    if sinful and not sinful.is_behind_ccb:
        yield from filter(
            None, (as_network(each.host) for each in sinful.addresses if "/" not in each.host)
        )


def _as_name(text: str) -> str:
    return text if re.fullmatch(r"[\w.:-]{1,100}", text, re.ASCII) else "a host with an odd name"
