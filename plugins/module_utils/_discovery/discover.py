"""On a central manager: finds the pool's machines and its neighbours. It changes nothing."""

from __future__ import annotations

import contextlib
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .._condor.advertised import as_host_address, is_host_name, safe_to_call
from .._condor.collector import status_rows
from .._condor.config import Config
from .._condor.environment import follow_master
from .._condor.layout import (
    daemon_list,
    master_config,
    named_collectors,
    own_collector_port,
    port_in_use,
)
from .._node.changes import read_text
from .._node.commands import attempt
from .._node.errors import NodeError
from .._node.sockets import ESTABLISHED, tcp_sockets
from .._pool_firewall.callers.neighbours import host_of
from .._pool_firewall.callers.sign import SUBMIT, WORKER, as_network
from .._text import printable
from .interface import Found, Machine, Network, Request
from .machines import (
    ATTRIBUTES,
    FLOCKS_HERE,
    SHARES_AN_ADDRESS,
    TYPES,
    Advertised,
    by_machine,
    place,
)

_TIMEOUT, _FOR_DNS, _FOR_A_SCHEDD = 120, 8, 4
_RESOLVERS, _MAX_SCHEDDS = 32, 50
_FILLS_IN = 360
_WANTED = f'stringListMember(MyType, "{",".join(TYPES)}") && DynamicSlot =!= true'


def discover(request: Request) -> Found:
    follow_master(request["condor_config"])
    config = master_config("SPOOL", "CCB_RECONNECT_FILE")
    if config is None or "COLLECTOR" not in daemon_list(config):
        named = config and config.text("COLLECTOR_HOST")
        hint = f" Its COLLECTOR_HOST is {printable(named)}." if named else ""
        raise NodeError(f"This host runs no collector. Name a central manager.{hint}")
    own_name = config.text("FULL_HOSTNAME").lower()
    port = own_collector_port(config) or port_in_use(config)
    here = ("-pool", f"{own_name}:{port}") if len(named_collectors(config)) > 1 else ()
    advertised = by_machine(status_rows("any", _WANTED, ATTRIBUTES, here, _TIMEOUT))
    advertised.setdefault(own_name, Advertised())
    named_managers = [each.host.lower() for each in named_collectors(config)]
    flock_from = _entries(Config(["FLOCK_FROM"], "COLLECTOR").text("FLOCK_FROM"))
    in_dns = _look_up([*named_managers, *flock_from, *advertised])
    at_managers = {
        a for name in named_managers for a in in_dns.get(name) or [as_host_address(name)]
    }
    managers = {n for n, its in advertised.items() if not at_managers.isdisjoint(its.addresses)}
    connected = {each.remote.host for each in tcp_sockets(ESTABLISHED) if each.local.port == port}
    machines = place(advertised, own_name, {*managers, *named_managers}, in_dns, connected)
    machines |= _managers_that_are_down(named_managers, machines, in_dns)
    networks = [
        *_flocking_here(flock_from, machines, in_dns),
        *_behind_nats(config, advertised, machines),
        *_flocking_away(advertised, machines),
    ]
    notes = [
        f"FLOCK_FROM has {printable(each)}, which no firewall rule can match. Put those hosts'"
        f" network in {SUBMIT}."
        for each in flock_from
        if not (as_network(each) or in_dns.get(each))
    ]
    has_a_nat = any(each["variable"] == WORKER and each["is_sure"] for each in networks)
    if not has_a_nat and any(its["is_behind_ccb"] and its["doubt"] for its in machines.values()):
        notes.append(
            "Some workers are behind CCB, and no broker here has on record yet from where they"
            f" call. Run this again later, or put their NATs' addresses in {WORKER}."
        )
    if status_rows("collector", f"time() - DaemonStartTime < {_FILLS_IN}", ["Name"], here):
        notes.append("The collector has only just started, and may not know every host yet.")
    return Found(machine=own_name, machines=machines, networks=networks, notes=notes)


def _entries(setting: str) -> list[str]:
    return [host_of(each).lower() for each in setting.replace(",", " ").split()]


def _look_up(names: list[str]) -> dict[str, list[str]]:
    """As many as DNS answers in a few seconds. A lookup cannot be called off, and is left."""
    pending, found = list(filter(is_host_name, reversed(dict.fromkeys(names)))), {}

    def work() -> None:
        with contextlib.suppress(IndexError):
            while name := pending.pop():
                with contextlib.suppress(OSError):
                    infos = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
                    found[name] = sorted({a for i in infos if (a := as_host_address(str(i[4][0])))})

    deadline = time.monotonic() + _FOR_DNS
    threads = [threading.Thread(target=work, daemon=True) for _ in range(_RESOLVERS)]
    for each in threads:
        each.start()
    for each in threads:
        each.join(max(0, deadline - time.monotonic()))
    pending.clear()
    return dict(found)


def _managers_that_are_down(
    named: list[str], machines: Mapping[str, Machine], in_dns: Mapping[str, list[str]]
) -> dict[str, Machine]:
    known = {address for each in machines.values() for address in each["addresses"]}
    return {
        name: Machine(
            kinds=["central_manager"],
            addresses=in_dns[name],
            port=0,
            system="",
            resolves=True,
            is_behind_ccb=False,
            doubt="",
        )
        for name in named
        if name not in machines and in_dns.get(name) and known.isdisjoint(in_dns[name])
    }


def _flocking_here(
    flock_from: list[str], machines: Mapping[str, Machine], in_dns: Mapping[str, list[str]]
) -> Iterator[Network]:
    for entry in flock_from:
        for network in in_dns.get(entry) or filter(None, [as_network(entry)]):
            is_sure = not network.endswith("/0")
            yield Network(
                variable=SUBMIT, network=network, reason=f"{entry} in FLOCK_FROM", is_sure=is_sure
            )
    for name, each in machines.items():
        for address in each["addresses"] if each["doubt"] == FLOCKS_HERE else ():
            yield Network(
                variable=SUBMIT, network=address, reason=f"{name} flocks here", is_sure=False
            )


def _behind_nats(
    config: Config, advertised: Mapping[str, Advertised], machines: Mapping[str, Machine]
) -> Iterator[Network]:
    """A broker on this host has on record from where each of its clients called."""
    files = [*Path(config.text("SPOOL", "/")).glob("*.ccb_reconnect")]
    files += [
        Path(f"{p.removesuffix('.ccb_reconnect')}.ccb_reconnect")
        for p in config.words("CCB_RECONNECT_FILE")
    ]
    callers: dict[str, set[str]] = {}
    for words in (line.split() for path in files for line in read_text(path).splitlines()):
        if len(words) == 3 and (address := as_host_address(words[0])):
            callers.setdefault(words[1], set()).add(address)
    for name, each in machines.items():
        if "worker" not in each["kinds"]:
            continue
        contacts = (s.parameters.get("CCBID", "") for s in advertised[name].sinfuls.values())
        ids = {contact.rpartition("#")[2] for text in contacts for contact in text.split()}
        seen = {address for id_ in ids for address in callers.get(id_, ())}
        for address in sorted(seen - set(each["addresses"] * (not each["doubt"]))):
            reason = f"{name} calls the CCB broker from there"
            yield Network(variable=WORKER, network=address, reason=reason, is_sure=True)
        if each["doubt"] and not each["is_behind_ccb"]:
            reason = (
                "a NAT's address"
                if each["doubt"] == SHARES_AN_ADDRESS
                else f"the address of {name}"
            )
            for address in each["addresses"]:
                yield Network(variable=WORKER, network=address, reason=reason, is_sure=False)


def _flocking_away(
    advertised: Mapping[str, Advertised], machines: Mapping[str, Machine]
) -> Iterator[Network]:
    def ask(schedd: str) -> list[str]:
        if not (address := safe_to_call(schedd)):
            return []
        asked = ("condor_config_val", "-schedd", "-address", str(address), "FLOCK_TO")
        done = attempt(*asked, timeout=_FOR_A_SCHEDD)
        return [] if done.returncode or "Not defined" in done.stdout else _entries(done.stdout)[:50]

    placed = [name for name, each in machines.items() if name in advertised and not each["doubt"]]
    schedds = {address: name for name in placed for address in advertised[name].schedds}
    with ThreadPoolExecutor(_MAX_SCHEDDS) as threads:
        for name, pools in zip(schedds.values(), threads.map(ask, [*schedds][:_MAX_SCHEDDS])):
            for each in filter(lambda text: is_host_name(text) or as_host_address(text), pools):
                reason = f"{name} flocks there. That pool's workers call too, so add their network"
                yield Network(variable=WORKER, network=each, reason=reason, is_sure=False)
