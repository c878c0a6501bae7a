"""On a central manager: has a worker that nobody logs in to finish its jobs and stop."""

from __future__ import annotations

import json
import time
from typing import NamedTuple

from .._cedar.sinful import Sinful
from .._condor.advertised import host_addresses, safe_to_call
from .._condor.collector import status_rows
from .._node.changes import Changes
from .._node.commands import attempt
from .._node.errors import NodeError
from .._probe.prober import DROPPED, REFUSED, Target, probe
from .._text import name_a_few, printable
from .interface import Leaver, Request

_PROBE_TIMEOUT, _TIMEOUT = 5, 120
_SERVERS_ADS = {"Scheduler", "Negotiator", "Collector"}
_TYPES = ("DaemonMaster", "Machine", *sorted(_SERVERS_ADS))
_WANTED = f'stringListMember(MyType, "{",".join(_TYPES)}") '
_WANTED += ' && (DynamicSlot =!= true || Activity == "Retiring")'


class _Ad(NamedTuple):
    kind: str
    machine: str
    address: Sinful
    is_retiring: bool


def send_off(request: Request, changes: Changes) -> dict[str, Leaver]:
    """Nothing is sent unless every one can be. A leaver with no `port` must be listed."""
    ads = _ads()
    chosen = {name: _own_ads(name, each, ads) for name, each in request["leavers"].items()}
    missing = [
        name for name, its in chosen.items() if not (its or request["leavers"][name]["port"])
    ]
    if missing:
        raise NodeError(
            f"poolnet_retire_hosts: {name_a_few(missing, 5)}: neither the inventory nor the"
            " collector has such a worker, so none was retired. It may have left."
        )
    for name in _alive(
        {name: its for name, its in chosen.items() if its and not _is_stopping(its)}
    ):
        machine = chosen[name][0].machine
        changes.record("set", f"HTCondor on {printable(machine)}", "running", "stop after its jobs")
        if not changes.check_mode:
            _tell(machine, "condor_off", "-peaceful", "-master")
    return {name: _as_leaver(its, ads) for name, its in chosen.items() if its}


def see_off(request: Request, changes: Changes) -> list[str]:
    """Return those that still run."""
    deadline = time.monotonic() + request["seconds"]
    while not changes.check_mode:
        ads = _ads()
        names = {name: each["names"][0] for name, each in request["leavers"].items()}
        listed = {n: [ad for ad in ads if ad.machine.lower() == names[n]] for n in names}
        running = _alive({name: its for name, its in listed.items() if its})
        for name in running if request["evict"] else ():
            changes.record("set", f"the jobs on {printable(names[name])}", "running", "evicted")
            # A peaceful stop lets a job run for ever, whatever else is asked politely.
            _tell(listed[name][0].machine, "condor_vacate", "-fast")
        if not running or time.monotonic() > deadline:
            return running
        request = {**request, "evict": False}
        time.sleep(2)
    return []


def _ads() -> list[_Ad]:
    rows = status_rows("any", _WANTED, ("MyType", "Machine", "MyAddress", "Activity"), (), _TIMEOUT)
    return [
        _Ad(kind, name, found, activity == "Retiring")
        for kind, name, text, activity in rows
        if (found := safe_to_call(text))
    ]


def _own_ads(name: str, leaver: Leaver, ads: list[_Ad]) -> list[_Ad]:
    """By its whole name; or else by an address or a short name that only one machine has."""
    machines = {ad.machine for ad in ads if ad.machine.lower() in leaver["names"]} or {
        ad.machine
        for ad in ads
        if ad.machine.lower().partition(".")[0] in leaver["names"]
        or not set(leaver["addresses"]).isdisjoint(host_addresses(ad.address))
    }
    own = [ad for ad in ads if ad.machine in machines]
    masters, problem = {str(ad.address) for ad in own if ad.kind == "DaemonMaster"}, ""
    if len(machines) > 1:
        problem = (
            f"it may be {name_a_few(sorted(map(printable, machines)), 3)}. Give its whole name"
        )
    elif any(ad.kind in _SERVERS_ADS for ad in own):
        problem = "it is a submit node or a central manager too"
    elif own and len(masters) != 1 and not _is_stopping(own):
        problem = (
            f"the collector lists {len(masters)} masters there, as for pilots. Use the tools of"
            " whatever started them"
        )
    if problem:
        raise NodeError(f"poolnet_retire_hosts: {name}: {problem}. None was retired.")
    return sorted(own, key=lambda ad: ad.kind != "DaemonMaster")


def _alive(listed: dict[str, list[_Ad]]) -> list[str]:
    """An ad outlives a dead worker. One behind CCB cannot be probed, and counts as alive."""
    direct = {n: ads[0].address for n, ads in listed.items() if not ads[0].address.is_behind_ccb}
    # This host may reach it over only one IP version, or only on a private network.
    pairs = [
        (name, Target(each, sinful.endpoint))
        for name, sinful in direct.items()
        for each in (*sinful.addresses, *sinful.private_addresses)
    ]
    results = probe([target for _name, target in pairs], _PROBE_TIMEOUT)
    alive = {name for (name, _), r in zip(pairs, results) if r.outcome not in {DROPPED, REFUSED}}
    return [name for name in listed if name in alive or name not in direct]


def _is_stopping(own: list[_Ad]) -> bool:
    """A master withdraws its ad as soon as it begins to stop."""
    return any(ad.is_retiring for ad in own) and all(ad.kind != "DaemonMaster" for ad in own)


def _tell(machine: str, *command: str) -> None:
    done = attempt(*command, "-constraint", f"Machine == {json.dumps(machine)}", timeout=_TIMEOUT)
    said = printable(" ".join(f"{done.stdout} {done.stderr}".split()))
    if done.returncode or "Can't" in said or "ERROR" in said:
        raise NodeError(
            f"{printable(machine)} did not take `{' '.join(command)}`: {said} This central"
            " manager needs ADMINISTRATOR access there."
        )


def _as_leaver(own: list[_Ad], ads: list[_Ad]) -> Leaver:
    machine, address = own[0].machine, own[0].address
    others = {host for ad in ads if ad.machine != machine for host in host_addresses(ad.address)}
    addresses = [] if address.is_behind_ccb else host_addresses(address)
    return Leaver(
        names=[machine.lower()],
        addresses=[each for each in addresses if each not in others],
        port=address.primary.port,
    )
