"""Finds the jobs that this host's schedds take to be running on a worker that has gone."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._cedar.sinful import find_sinful
from ..._condor.layout import master_config
from ..._condor.schedds import Schedd, schedds_here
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
    config = master_config()
    schedds = [each for each in schedds_here(config) if each.address] if config else []
    workers = {
        address: found for address, *_ in _running(schedds) if (found := find_sinful(address))
    }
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
    for address, slot, is_cut_off, job in _running(schedds) if workers else ():
        if address in workers and (address in silent or is_cut_off == "true"):
            worker = printable(slot.rpartition("@")[2]), workers[address].primary.host
            jobs.setdefault(worker, []).append(job)
    stranded = (Stranded(*worker, ids) for worker, ids in jobs.items())
    return sorted(stranded, key=lambda each: -len(each.jobs))


def _running(schedds: list[Schedd]) -> list[tuple[str, str, str, str]]:
    """For each node of each job: its address, its slot, whether it is cut off, and the job."""
    # A parallel job gives only its first node in RemoteHost, and all of them in the lists.
    where = ("PublicClaimIds ?: StartdIpAddr", "RemoteHosts ?: RemoteHost")
    fields = (*where, _IS_CUT_OFF, 'strcat(ClusterId, ".", ProcId)')
    return [
        (address, slot, is_cut_off, job)
        for schedd in schedds
        for addresses, slots, is_cut_off, job in schedd.queue(
            "JobStatus == 2", fields, _QUERY_TIMEOUT
        )
        for address, slot in zip(re.findall(r"<[^<>]*>", addresses), slots.split(","))
    ]
