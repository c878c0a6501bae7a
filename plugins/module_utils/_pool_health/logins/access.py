"""Advice for a caller that was denied. None of it may admit anybody but that caller."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..credentials.facts import Credentials

# An access list would read any other character as a pattern, a macro or the start of an entry.
_PLAIN_NAME = re.compile(r"\w[\w.-]{0,63}@\w[\w.-]{0,252}", re.ASCII)
_NOBODY = re.compile(r"unauthenticated\b|(?:CONDOR_)?ANONYMOUS(?:_USER)?(?:@|$)", re.IGNORECASE)
_UNMAPPED = re.compile(r"@unmapped(?:user)?$", re.IGNORECASE)
_UNPROVEN_METHODS = {"CLAIMTOBE", "ANONYMOUS"}
_MAX_ENTRIES = 10
_KEEP_THE_OTHERS = "Keep everyone who is allowed now: a list with the caller alone locks them out."
_ODD_NAME = (
    "A caller's name or address is not one that an access list can hold safely. If you know that"
    " caller, give it a plain name, and run health again."
)
_PROVE_IT = (
    "A caller that proved no identity needs a credential for one of the pool's methods. List no"
    " name for it: anybody can go by that."
)
# In an access list, these take one IPv4 address, or a host's name, for every IPv4 address.
_MISREADING = (((23, 9, 0), (23, 10, 18)), ((24, 0, 0), (24, 0, 2)), ((24, 1, 0), (24, 2, 2)))
_WHY_A_PAIR = (
    "Write an IPv4 address with /31, which covers its neighbour too: HTCondor 23.9 to 23.10.18 and"
    " the first releases of 24 take a single one, or a host's name, for every IPv4 address."
)


class Caller(NamedTuple):
    identity: str
    address: str  # empty where the advice is for many hosts
    method: str = ""

    @property
    def is_unproven(self) -> bool:
        return self.method in _UNPROVEN_METHODS or bool(_NOBODY.match(self.identity))

    @property
    def is_unmapped(self) -> bool:
        return not self.is_unproven and bool(_UNMAPPED.search(self.identity))


def map_fix(where: str, credentials: Credentials | None) -> str:
    own = credentials.map_file if credentials else ""
    file = f" (on this host, {own})" if own else ""
    return (
        f"No line of the map file, CERTIFICATE_MAPFILE {where}{file}, matches the caller. If it"
        " belongs to the pool, mend its line there, or add one for its exact name, and run"
        " condor_reconfig. Change no access list: every stranger that the map does not know has"
        " the name under which it was denied."
    )


def admission_fix(
    callers: Iterable[Caller], levels: Sequence[str], where: str, credentials: Credentials | None
) -> str:
    """`where` is the host that denies, such as `here`."""
    entries, sentences = [], []
    is_exact = where == "here" and _reads_addresses_rightly(credentials)
    for each in callers:
        if each.is_unmapped:
            sentences.append(map_fix(where, credentials))
        elif each.is_unproven or _believes_any_name(each, credentials):
            sentences.append(_PROVE_IT)
            if _admits_by_host(levels, credentials) and (
                address := _address(each, is_exact=is_exact)
            ):
                sentences.append(_by_host_fix(address, levels, where))
        elif _PLAIN_NAME.fullmatch(each.identity) and (
            address := _address(each, is_exact=is_exact)
        ):
            # Every daemon of a pool has the same name, so the address is what tells them apart.
            entries.append(f"`{each.identity}/{address}`")
        else:
            sentences.append(_ODD_NAME)
    if entries:
        listed = ", ".join(list(dict.fromkeys(entries))[:_MAX_ENTRIES])
        sentences.insert(0, f"If the caller should have this access, {_add(listed, levels, where)}")
    fix = " ".join(list(dict.fromkeys(sentences))[:_MAX_ENTRIES]) or _ODD_NAME
    return f"{fix} {_WHY_A_PAIR}" if re.search("(/31|ADDRESS)`", fix) else fix


def _reads_addresses_rightly(credentials: Credentials | None) -> bool:
    version = tuple(map(int, re.findall(r"\d+", credentials.version if credentials else "")[:3]))
    return bool(version) and not any(first <= version <= last for first, last in _MISREADING)


def _by_host_fix(address: str, levels: Sequence[str], where: str) -> str:
    return (
        "Only if this pool admits by host, and every account on that one should have this access,"
        f" {_add(f'`{address}`', levels, where)}"
    )


def _add(entries: str, levels: Sequence[str], where: str) -> str:
    lists = " and ".join(f"ALLOW_{each}" for each in levels)
    fix = f"add {entries} to {lists} {where}, and run condor_reconfig. {_KEEP_THE_OTHERS}"
    if any(each.startswith("ADVERTISE") for each in levels):
        fix += " A list that is not set yet must begin with $(ALLOW_DAEMON), which serves for it."
    return fix


def _address(caller: Caller, *, is_exact: bool) -> str:
    if not caller.address:
        return "ADDRESS"
    try:
        address = ipaddress.ip_address(caller.address)
    except ValueError:
        return ""
    if address.is_unspecified or "%" in caller.address:
        return ""
    if address.version == 4 and not is_exact:
        return str(ipaddress.ip_network(f"{address}/31", strict=False))
    return str(address)


def _believes_any_name(caller: Caller, credentials: Credentials | None) -> bool:
    return not caller.method and bool(credentials and "CLAIMTOBE" in credentials.methods)


def _admits_by_host(levels: Sequence[str], credentials: Credentials | None) -> bool:
    return list(levels) == ["READ"] or not (credentials and credentials.is_proof_required)
