"""The address that the daemon advertises, built as the stock daemon builds it.

HTCondor itself picks the interface addresses: `condor_config_val` reports its choice.
"""

from __future__ import annotations

import socket
from typing import NamedTuple

from ..._cedar.sinful import Address, Sinful, list_addresses
from ..._condor.config import Config, ConfigError

ADDRESS_SETTINGS = (
    "ADVERTISE_IPV4_FIRST",
    "BIND_ALL_INTERFACES",
    "ENABLE_IPV4",
    "ENABLE_IPV6",
    "HOST_ALIAS",
    "IGNORE_DNS_PROTOCOL_PREFERENCE",
    "IPV4_ADDRESS",
    "IPV6_ADDRESS",
    "PREFER_OUTBOUND_IPV4",
    "PRIVATE_NETWORK_INTERFACE",
    "PRIVATE_NETWORK_NAME",
    "TCP_FORWARDING_HOST",
)


class Network(NamedTuple):
    ipv4: str
    ipv6: str
    bind_all: bool
    ipv4_first: bool
    alias: str
    forwarding_address: str
    private_name: str
    private_address: str


class Advert(NamedTuple):
    address: Sinful
    command_sockets: list[Sinful]


def read_network(config: Config) -> Network:
    def address(family: str) -> str:
        switch = f"ENABLE_{family}"
        enabled = config.text(switch, "auto").lower() == "auto" or config.boolean(
            switch, default=True
        )
        return config.text(f"{family}_ADDRESS").strip("[]") if enabled else ""

    private = config.text("PRIVATE_NETWORK_INTERFACE")
    return Network(
        ipv4=address("IPV4"),
        ipv6=address("IPV6"),
        bind_all=config.boolean("BIND_ALL_INTERFACES", default=True),
        ipv4_first=config.boolean("ADVERTISE_IPV4_FIRST", default=True),
        alias=config.text("HOST_ALIAS"),
        forwarding_address=_forwarding_address(config),
        private_name=config.text("PRIVATE_NETWORK_NAME"),
        private_address=_interface_address(private) if private else "",
    )


def build_advert(network: Network, bound: list[Address]) -> Advert:
    own = sorted((_concrete(network, address) for address in bound), key=lambda a: a.is_ipv6)
    alias = {"alias": network.alias} if network.alias else {}
    forwarder = Address(network.forwarding_address, own[0].port)
    public = [Sinful(forwarder if forwarder.host else address, alias) for address in own]
    listed = [
        forwarder if forwarder.host and forwarder.is_ipv6 == address.is_ipv6 else address
        for address in (own if network.ipv4_first else own[::-1])
    ]
    address = public[0].with_parameters(addrs=list_addresses(listed), noUDP="")
    if network.private_name and network.private_address:
        private = Sinful(Address(network.private_address, own[0].port), {})
        if private != public[0]:
            address = address.with_parameters(PrivAddr=str(private), PrivNet=network.private_name)
    return Advert(address, public)


def _concrete(network: Network, bound: Address) -> Address:
    if not bound.is_wildcard:
        return bound
    host = network.ipv6 if bound.is_ipv6 else network.ipv4
    if not host:
        raise ConfigError(f"HTCondor finds no address to advertise for {bound}")
    return Address(host, bound.port)


def _interface_address(pattern: str) -> str:
    overrides = {"NETWORK_INTERFACE": pattern, "ENABLE_IPV4": "auto", "ENABLE_IPV6": "auto"}
    try:
        return Config(["IP_ADDRESS"], "SHARED_PORT", overrides).text("IP_ADDRESS").strip("[]")
    except ConfigError:
        return ""  # Stock, too, goes on without a private address when nothing matches.


def _forwarding_address(config: Config) -> str:
    host = config.text("TCP_FORWARDING_HOST").strip("[]")
    if not host:
        return ""
    try:
        found = [str(info[4][0]) for info in socket.getaddrinfo(host.encode(), None)]
    except OSError:
        raise config.invalid("TCP_FORWARDING_HOST", "an address or a name that resolves") from None
    if config.boolean("IGNORE_DNS_PROTOCOL_PREFERENCE", default=True):
        prefer_ipv4 = config.boolean("PREFER_OUTBOUND_IPV4", default=True)
        found.sort(key=lambda address: (":" in address) == prefer_ipv4)
    return found[0]
