"""HTCondor's address strings, such as `<192.0.2.1:9618?addrs=192.0.2.1-9618&sock=collector>`."""

from __future__ import annotations

import re
from typing import NamedTuple

_SINFUL = re.compile(r"<(?:\[([^\]]+)\]|([^:?<>\[\]]+)):([0-9]{1,5})(?:\?([^<>]*))?>")
_LISTED = re.compile(r"(?:\[([0-9A-Fa-f-]+)\]|([0-9.]+))-([0-9]{1,5})")
_NEEDS_ESCAPE = re.compile(r"[^A-Za-z0-9._:#\[\]+-]")
_ESCAPED = re.compile(r"(?:%[0-9A-Fa-f]{2})+")
MAX_PORT = 65535
ANY_IPV4, ANY_IPV6 = "0.0.0.0", "::"  # noqa: S104
_LOOPBACK = {ANY_IPV4: "127.0.0.1", ANY_IPV6: "::1"}


class Address(NamedTuple):
    host: str
    port: int

    @property
    def is_ipv6(self) -> bool:
        return ":" in self.host

    @property
    def is_loopback(self) -> bool:
        return self.host.startswith("127.") or self.host == "::1"

    @property
    def is_wildcard(self) -> bool:
        return self.host in _LOOPBACK

    def from_this_host(self) -> Address:
        """Where a local process connects to reach a listener that is bound to this address."""
        return Address(_LOOPBACK.get(self.host, self.host), self.port)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if self.is_ipv6 else f"{self.host}:{self.port}"


class Sinful(NamedTuple):
    primary: Address
    parameters: dict[str, str]

    @property
    def endpoint(self) -> str:
        return self.parameters.get("sock", "")

    @property
    def is_behind_ccb(self) -> bool:
        return "CCBID" in self.parameters

    @property
    def private_addresses(self) -> list[Address]:
        private = find_sinful(self.parameters.get("PrivAddr", ""))
        return private.addresses if private else []

    @property
    def addresses(self) -> list[Address]:
        """Every address that a client may choose from."""
        listed = [
            Address(ipv4 or ipv6.replace("-", ":"), int(port))
            for ipv6, ipv4, port in _LISTED.findall(self.parameters.get("addrs", ""))
            if int(port) <= MAX_PORT
        ]
        return listed or [self.primary]

    def with_parameters(self, **parameters: str) -> Sinful:
        return Sinful(self.primary, {**self.parameters, **parameters})

    def __str__(self) -> str:
        query = "&".join(
            f"{_escape(key)}={_escape(value)}" if value else _escape(key)
            for key, value in sorted(self.parameters.items())
        )
        return f"<{self.primary}?{query}>" if query else f"<{self.primary}>"


def find_sinful(text: str) -> Sinful | None:
    """The first address string in `text`, if it has one."""
    found = _SINFUL.search(text)
    if found is None or int(found[3]) > MAX_PORT:
        return None
    pairs = (item.partition("=") for item in re.split("[&;]", found[4] or "") if item)
    parameters = {_unescape(key): _unescape(value) for key, _equals, value in pairs}
    return Sinful(Address(found[1] or found[2], int(found[3])), parameters)


def list_addresses(addresses: list[Address]) -> str:
    """The value of the `addrs` parameter."""
    return "+".join(str(address).replace(":", "-") for address in addresses)


def _escape(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: "".join(f"%{b:02x}" for b in found[0].encode()), text)


def _unescape(text: str) -> str:
    return _ESCAPED.sub(
        lambda found: bytes.fromhex(found[0].replace("%", "")).decode(errors="replace"), text
    )
