"""Makes machines of the collector's ads, and decides which belong in the inventory."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from .._cedar.sinful import Sinful, find_sinful
from .._condor.advertised import as_host_address, host_addresses, is_host_name
from .._members import KINDS
from .interface import Machine

_IS_PILOT = 'GLIDEIN_Site =!= undefined || IS_GLIDEIN =?= true || regexp("glidein", Name) =?= true'
ATTRIBUTES = ("MyType", "Machine", "MyAddress", "OpSys", "AuthenticatedIdentity", _IS_PILOT)
_KIND_OF = {"Machine": "worker", "Scheduler": "submit", "Negotiator": "central_manager"}
TYPES = ("DaemonMaster", "Submitter", *_KIND_OF)
_NOBODY = re.compile(r"undefined|unauthenticated|anonymous|@family|@unmapped", re.IGNORECASE)
_MAX_ADDRESSES = 4
FLOCKS_HERE = "its schedd flocks to this pool: the collector has no master of it"
SHARES_AN_ADDRESS = "other machines give the same address, as behind a NAT"


@dataclass
class Advertised:
    types: set[str] = field(default_factory=set)
    sinfuls: dict[str, Sinful] = field(default_factory=dict)  # by the type
    addresses: dict[str, None] = field(default_factory=dict)
    private: dict[str, None] = field(default_factory=dict)
    schedds: dict[str, None] = field(default_factory=dict)  # their addresses
    identities: set[str] = field(default_factory=set)
    system: str = ""
    is_pilot: bool = False

    @property
    def is_behind_ccb(self) -> bool:
        return any(each.is_behind_ccb for each in self.sinfuls.values())


def by_machine(rows: Iterable[list[str]]) -> dict[str, Advertised]:
    machines: dict[str, Advertised] = {}
    for kind, name, address, system, identity, is_pilot in rows:
        own = machines.setdefault(name.lower().removesuffix("."), Advertised())
        own.types.add(kind)
        own.identities.add(identity)
        own.is_pilot |= is_pilot == "true" and kind == "Machine"
        own.system = system.upper() if kind == "Machine" and system.isalpha() else own.system
        if sinful := find_sinful(address):
            own.sinfuls[kind] = sinful
            own.addresses |= dict.fromkeys(host_addresses(sinful))
            private = (as_host_address(each.host) for each in sinful.private_addresses)
            own.private |= dict.fromkeys(filter(None, private))
            own.schedds |= {address: None} if kind == "Scheduler" else {}
    _add_private_addresses(machines.values())
    return machines


def _add_private_addresses(machines: Collection[Advertised]) -> None:
    """A machine calls from its PrivAddr too. One that others also give tells nothing of it."""
    users = Counter(address for each in machines for address in {*each.addresses, *each.private})
    for each in machines:
        each.addresses |= {address: None for address in each.private if users[address] == 1}


def place(
    advertised: Mapping[str, Advertised],
    own_name: str,
    managers: Collection[str],
    in_dns: Mapping[str, list[str]],
    connected: Collection[str],
) -> dict[str, Machine]:
    """`managers` are those that this host's settings name, and `connected` those that call it."""
    users = Counter(address for own in advertised.values() for address in own.addresses)
    confirmed = {
        name
        for name, own in advertised.items()
        if _is_of_the_domain(name, own_name)
        and any(a in connected or a in in_dns.get(name, ()) for a in own.addresses)
    }
    members = {each for name in confirmed for each in advertised[name].identities}
    members = {each for each in members if not _NOBODY.search(each)}
    machines = {}
    for name, own in advertised.items():
        kinds = {_KIND_OF[each] for each in own.types if each in _KIND_OF}
        kinds |= {"central_manager"} if name == own_name or name in managers else set()
        resolves = not own.addresses.keys().isdisjoint(in_dns.get(name, ()))
        doubts = {
            "its name is no host name": not is_host_name(name),
            "it is a pilot, which comes and goes": own.is_pilot,
            FLOCKS_HERE: own.types <= {"Scheduler", "Submitter"},
            "its name is in another domain": not _is_of_the_domain(name, own_name),
            "only its master reports, so what it is for is not known": not kinds,
            "it gives no usable address, or too many": not 0 < len(own.addresses) <= _MAX_ADDRESSES,
            "it is behind CCB, and DNS does not have its address": own.is_behind_ccb
            and not resolves,
            SHARES_AN_ADDRESS: not resolves and any(users[a] > 1 for a in own.addresses),
            "DNS gives another address for its name": bool(in_dns.get(name)) and not resolves,
            "it does not report with the pool's own credentials": name not in confirmed
            and not own.identities <= members,
        }
        sinful = own.sinfuls.get("DaemonMaster") or next(iter(own.sinfuls.values()), None)
        machines[name] = Machine(
            kinds=[kind for kind in KINDS if kind in kinds],
            addresses=list(own.addresses)[:_MAX_ADDRESSES],
            port=sinful.primary.port if sinful and sinful.endpoint else 0,
            system=own.system,
            resolves=resolves,
            is_behind_ccb=own.is_behind_ccb,
            doubt="" if name == own_name else next((why for why in doubts if doubts[why]), ""),
        )
    return machines


def _is_of_the_domain(name: str, own_name: str) -> bool:
    """Of a.b.example.org that is example.org. A bare name is of every domain."""
    labels = own_name.split(".")
    domain = labels[-2:] if len(labels) > 2 else labels[1:]
    return "." not in name or name.split(".")[-len(domain) :] == domain or not domain
