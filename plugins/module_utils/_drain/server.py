"""What a submit node or a central manager does about workers that have left or died."""

from __future__ import annotations

import contextlib
import json
import time

from .._cedar.sinful import Address, Sinful, find_sinful
from .._condor.collector import as_rows, query, status_rows, withdraw
from .._condor.config import Config
from .._condor.layout import daemon_list, own_collector_port, port_in_use
from .._node.changes import Changes
from .._node.commands import run
from .._node.errors import NodeError
from .._node.retired_workers import remember
from .._probe.prober import DROPPED, REFUSED, Target, probe
from .._text import printable
from .interface import Leaver, Request

_PROBE_TIMEOUT, _QUERY_TIMEOUT = 5, 120
_WORKERS_ADS = {"Machine", "Slot", "StartD", "DaemonMaster"}


def let_go(
    request: Request, config: Config | None, changes: Changes
) -> tuple[list[str], list[str]]:
    """Return the leavers that must stay: those that answer, and those with jobs from here."""
    leavers = request["leavers"]
    # In check mode none has been stopped.
    answering = [] if changes.check_mode else _answering(leavers, is_running=config is not None)
    gone = {host: each for host, each in leavers.items() if host not in answering}
    daemons, busy = daemon_list(config) if config else set(), []
    if gone and "SCHEDD" in daemons:
        busy = _wait_for_jobs(gone, request, changes)
    if gone and config and "COLLECTOR" in daemons:
        port = own_collector_port(config) or port_in_use(config)
        _withdraw_ads(gone, f"{config.text('FULL_HOSTNAME')}:{port}", changes)
        remember([host for host in gone if host not in busy or request["evict"]], changes)
    return answering, busy


def _answering(leavers: dict[str, Leaver], *, is_running: bool) -> list[str]:
    """Ansible's failure to log in does not prove a host dead."""
    pairs = [
        (host, Target(Address(address, each["port"]), "master"))
        for host, each in leavers.items()
        for address in each["addresses"]
    ]
    with contextlib.suppress(NodeError):  # A host with no shared port listens elsewhere.
        pairs += [
            (host, Target(ad.address.primary, ""))
            for ad in (query("master") if is_running else ())
            for host, each in leavers.items()
            if ad.address.primary.host in each["addresses"] and not ad.address.endpoint
        ]
    results = probe([target for _host, target in pairs], _PROBE_TIMEOUT)
    alive = (host for (host, _), r in zip(pairs, results) if r.outcome not in {DROPPED, REFUSED})
    return list(dict.fromkeys(alive))


def _whose(machine: str, address: Sinful | None, leavers: dict[str, Leaver]) -> dict[str, bool]:
    """The leavers that this may be, and whether that is sure."""
    hosts = {each.host for each in address.addresses} if address else set()
    is_direct = address is not None and not address.is_behind_ccb  # Else others may have it too.
    found = {}
    for host, each in leavers.items():
        by_address = bool(hosts.intersection(each["addresses"]))
        by_short_name = machine.lower().partition(".")[0] in each["names"]
        if machine.lower() in each["names"] or (by_address and (is_direct or by_short_name)):
            found[host] = True
        elif by_address or by_short_name:
            found[host] = False
    return found


def _wait_for_jobs(leavers: dict[str, Leaver], request: Request, changes: Changes) -> list[str]:
    """Until a job's lease ends its worker may come back with it, so not even a vacate frees it."""
    if changes.check_mode:
        return []
    deadline = time.monotonic() + request["seconds"]
    while (busy := _with_jobs(leavers)) and time.monotonic() < deadline:
        time.sleep(2)
    return busy


def _with_jobs(leavers: dict[str, Leaver]) -> list[str]:
    """A job that may be a leaver's counts."""
    fields = ("RemoteHost", "StartdIpAddr")
    running = "JobStatus == 2 || JobStatus == 6 || JobStatus == 7"
    command = ("condor_q", "-allusers", "-constraint", running, "-af:t", *fields)
    rows = as_rows(run(*command, timeout=_QUERY_TIMEOUT), 2)
    found = (_whose(slot.rpartition("@")[2], find_sinful(at), leavers) for slot, at in rows)
    return sorted({host for hosts in found for host in hosts})


def _withdraw_ads(leavers: dict[str, Leaver], pool: str, changes: Changes) -> None:
    def listed() -> set[tuple[str, str]]:
        fields, where = ("MyType", "Machine", "MyAddress"), ("-pool", pool)
        return {
            (kind, machine)
            for kind, machine, address in status_rows("any", "true", fields, where, _QUERY_TIMEOUT)
            if kind in _WORKERS_ADS and any(_whose(machine, find_sinful(address), leavers).values())
        }

    ads = listed()
    for machine in sorted({machine for _kind, machine in ads}):
        changes.record_text(f"the ads of {printable(machine)}", "listed\n", None)
    if changes.check_mode or not ads:
        return
    for kind, machine in ads:
        withdraw(kind, f"Machine == {json.dumps(machine)}", pool)
    time.sleep(1)  # No answer tells that the collector has acted.
    if left := listed():
        raise NodeError(
            f"The collector still lists {printable(min(left)[1])}. It runs after all, or the"
            " collector's log shows that this host may not withdraw an ad."
        )
