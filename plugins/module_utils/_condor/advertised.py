"""What may be believed of an address or a name in an ad. Whoever sent the ad wrote them."""

from __future__ import annotations

import ipaddress
import re

from .._cedar.sinful import Address, Sinful, find_sinful

_LABEL = r"[a-z0-9](?:[a-z0-9_-]{0,61}[a-z0-9])?"
_HOST_NAME = re.compile(rf"(?=.{{1,253}}$)(?![\d.]+$){_LABEL}(?:\.{_LABEL})*", re.ASCII)


def is_host_name(text: str) -> bool:
    return bool(_HOST_NAME.fullmatch(text)) and text.partition(".")[0] != "localhost"


def as_host_address(text: str) -> str:
    """In normal form; or nothing unless it is one that another host may have."""
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return ""
    address = getattr(address, "ipv4_mapped", None) or address
    is_special = address.is_loopback or address.is_link_local or address.is_multicast
    is_no_host = address.is_unspecified or address.is_reserved or "%" in text
    return "" if is_special or is_no_host else str(address)


def host_addresses(sinful: Sinful) -> list[str]:
    return list(dict.fromkeys(filter(None, (as_host_address(a.host) for a in sinful.addresses))))


def safe_to_call(text: str) -> Sinful | None:
    """Never this host itself, a cloud's metadata service, or a name that DNS would decide."""
    if not (sinful := find_sinful(text)) or not re.fullmatch(r"[\w.-]{0,100}", sinful.endpoint):
        return None
    everywhere: list[Address] = [sinful.primary, *sinful.addresses, *sinful.private_addresses]
    sound = [each for each in everywhere if as_host_address(each.host)]
    if sinful.is_behind_ccb or len(sound) == len(everywhere) <= 8:
        return sinful
    return Sinful(sound[0], {"sock": sinful.endpoint} if sinful.endpoint else {}) if sound else None
