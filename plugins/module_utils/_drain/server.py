"""What a submit node or a central manager does about workers that have left or died."""

from __future__ import annotations

import contextlib
import json
import time
from typing import NamedTuple

from .._cedar.sinful import Address, Sinful, find_sinful
from .._condor.collector import query, status_rows, withdraw
from .._condor.config import Config
from .._condor.layout import daemon_list, own_collector_port, port_in_use
from .._condor.master import find_master
from .._condor.schedds import Schedd, schedds_here
from .._node.changes import Changes
from .._node.errors import NodeError
from .._node.retired_workers import remember
from .._probe.prober import DROPPED, REFUSED, Target, probe
from .._text import printable
from .interface import Leaver, Request, Result

_PROBE_TIMEOUT, _QUERY_TIMEOUT = 5, 120
_WORKERS_ADS = {"Machine", "Slot", "StartD", "DaemonMaster"}


class _Queues(NamedTuple):
    busy: list[str]
    silent: list[str]  # the schedds that did not answer


def let_go(request: Request, config: Config | None, changes: Changes, result: Result) -> None:
    """Some leavers must stay: those that answer, and those with jobs from here."""
    leavers, is_running = request["leavers"], find_master(config) is not None
    # In check mode none has been stopped.
    answering = [] if changes.check_mode else _answering(leavers, is_running=is_running)
    gone = {host: each for host, each in leavers.items() if host not in answering}
    result["answering"] = answering
    if not (gone and config):
        return
    if not changes.check_mode:
        result["busy"], result["silent"] = _wait_for_jobs(gone, config, request)
    if is_running and "COLLECTOR" in daemon_list(config):
        port = own_collector_port(config) or port_in_use(config)
        _withdraw_ads(gone, f"{config.text('FULL_HOSTNAME')}:{port}", changes)
        # A cloud gives its names out again, and no site.yml would clear them.
        known = [host for host in gone if host in request["in_inventory"]]
        remember(
            [host for host in known if host not in result["busy"] or request["evict"]], changes
        )


def _answering(leavers: dict[str, Leaver], *, is_running: bool) -> list[str]:
    """Ansible's failure to log in does not prove a host dead."""
    pairs = [
        (host, Target(Address(address, each["port"]), "master"))
        for host, each in leavers.items()
        for address in each["addresses"]
    ]
    with contextlib.suppress(NodeError):  # A host with no shared port listens elsewhere.
        pairs += [
            (host, Target(address, ""))
            for ad in (query("master") if is_running else ())
            for address in _everywhere(ad.address)
            for host, each in leavers.items()
            if address.host in each["addresses"] and not ad.address.endpoint
        ]
    results = probe([target for _host, target in pairs], _PROBE_TIMEOUT)
    alive = (host for (host, _), r in zip(pairs, results) if r.outcome not in {DROPPED, REFUSED})
    return list(dict.fromkeys(alive))


def _everywhere(sinful: Sinful) -> list[Address]:
    return [*sinful.addresses, *sinful.private_addresses]


def _whose(machine: str, address: Sinful | None, leavers: dict[str, Leaver]) -> dict[str, bool]:
    """The leavers that this may be, and whether that is sure."""
    hosts = {each.host for each in _everywhere(address)} if address else set()
    # Others may have the same address behind CCB, or on a private network of their own.
    direct = {e.host for e in address.addresses} if address and not address.is_behind_ccb else set()
    found = {}
    for host, each in leavers.items():
        by_address = bool(hosts.intersection(each["addresses"]))
        is_direct = not direct.isdisjoint(each["addresses"])
        by_short_name = machine.lower().partition(".")[0] in each["names"]
        if machine.lower() in each["names"] or (by_address and (is_direct or by_short_name)):
            found[host] = True
        elif by_address or by_short_name:
            found[host] = False
    return found


def _wait_for_jobs(leavers: dict[str, Leaver], config: Config, request: Request) -> _Queues:
    """Until a job's lease ends its worker may come back with it, so not even a vacate frees it."""
    deadline = time.monotonic() + request["seconds"]
    while True:
        found = _ask(schedds_here(config), leavers, request["stopped"])
        if not found.busy or time.monotonic() >= deadline:
            return found
        time.sleep(2)


def _ask(schedds: list[Schedd], leavers: dict[str, Leaver], stopped: list[str]) -> _Queues:
    """A job that may be a leaver's counts, and a schedd that does not answer may have any."""
    busy: set[str] = set()
    silent = []
    for schedd in schedds:
        try:
            machines, addresses = schedd.workers(_QUERY_TIMEOUT)
        except NodeError:
            silent.append(schedd.label)
            busy |= leavers.keys() - set(stopped)
            continue
        busy.update(*(_whose(each, None, leavers) for each in machines))
        busy.update(*(_whose("", each, leavers) for each in addresses))
    return _Queues(sorted(busy), silent)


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
