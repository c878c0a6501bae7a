"""Finds the jobs that this schedd takes to be running on a worker that has gone."""

from __future__ import annotations

from typing import NamedTuple

from ..._cedar.sinful import find_sinful
from ..._condor.collector import as_rows
from ..._node.commands import run
from ..._probe.prober import DROPPED, REFUSED, Target, probe
from ..._text import printable

_QUERY_TIMEOUT = 60
# A shadow sends the count with each try, and clears it once it is back. The date stays long after
# that, so it only tells a count that an earlier run of the job has left.
_IS_CUT_OFF = (
    "JobCurrentReconnectAttempt > 1 && (JobDisconnectedDate < JobCurrentStartDate) =!= true"
)


class Stranded(NamedTuple):
    machine: str
    host: str  # its address
    jobs: list[str]


def find_stranded(timeout: float) -> list[Stranded]:
    """A shadow notices a silent worker only after minutes, so each worker is asked to answer."""
    workers = {address: found for address, *_ in _running() if (found := find_sinful(address))}
    # Behind CCB, or on a private network, the address is not the one that a shadow dials.
    direct = {
        address: Target(each.primary, each.endpoint)
        for address, each in workers.items()
        if not each.is_behind_ccb and not each.private_addresses
    }
    results = zip(direct, probe(list(direct.values()), timeout))
    silent = {address for address, each in results if each.outcome in {DROPPED, REFUSED}}
    # Asked again, since a worker may go once its last job has ended.
    jobs: dict[tuple[str, str], list[str]] = {}
    for address, slot, is_cut_off, job in _running() if workers else ():
        if address in workers and (address in silent or is_cut_off == "true"):
            worker = printable(slot.rpartition("@")[2]), workers[address].primary.host
            jobs.setdefault(worker, []).append(job)
    stranded = (Stranded(*worker, its) for worker, its in jobs.items())
    return sorted(stranded, key=lambda each: -len(each.jobs))


def _running() -> list[list[str]]:
    fields = ("StartdIpAddr", "RemoteHost", _IS_CUT_OFF, 'strcat(ClusterId, ".", ProcId)')
    command = ("condor_q", "-allusers", "-constraint", "JobStatus == 2", "-af:t", *fields)
    return as_rows(run(*command, timeout=_QUERY_TIMEOUT), len(fields))
