"""Finds this node's own daemons: behind its shared port, or on ports of their own."""

from __future__ import annotations

from .._cedar.sinful import Address, Sinful
from .._condor.config import Config
from .._condor.layout import (
    CORE_DAEMONS,
    advertised_address,
    configured_port,
    daemon_endpoints,
    daemon_list,
    port_in_use,
)
from .._condor.own_ports import daemons_outside
from .._node.sockets import LISTENING, tcp_sockets
from .prober import Target


def local_targets(config: Config) -> list[Target]:
    """A daemon that should run and is not found is asked for by name, and so fails its probe."""
    shared = running_targets(config)
    outside = daemons_outside(config)
    found = {each.daemon.lower() for each in shared} | outside.keys()
    missing = [name for name in _expected_daemons(config) if name not in found]
    port = port_in_use(config) if shared else configured_port(config)
    return shared + _behind(port, missing, config) + _at_own_ports(outside)


def running_targets(config: Config) -> list[Target]:
    """Only the daemons that are there behind the shared port."""
    port = port_in_use(config) or configured_port(config)
    return _behind(port, list(daemon_endpoints(config)), config)


def outside_targets(config: Config) -> list[Target]:
    """Only the daemons that are there on ports of their own."""
    return _at_own_ports(daemons_outside(config))


def unseen_daemons(config: Config) -> list[str]:
    """Those on a port of their own that only root can find."""
    return [name for name, address in daemons_outside(config).items() if address is None]


def _at_own_ports(daemons: dict[str, Sinful | None]) -> list[Target]:
    return [
        Target(each, "", address, name=name)
        for name, address in daemons.items()
        if address
        for each in _bound_to({each.port for each in address.addresses}) or address.addresses
    ]


def _bound_to(ports: set[int]) -> list[Address]:
    """Where to call them from here. An advertised address may be a forwarder's."""
    return [s.local.from_this_host() for s in tcp_sockets(LISTENING) if s.local.port in ports]


def _behind(port: int, endpoints: list[str], config: Config) -> list[Target]:
    advertised, bound = advertised_address(config), _bound_to({port})
    return [
        Target(
            address,
            endpoint,
            advertised.with_parameters(sock=endpoint) if advertised else None,
        )
        for endpoint in endpoints
        for address in bound or [Address("127.0.0.1", port)]
    ]


def _expected_daemons(config: Config) -> list[str]:
    listed = daemon_list(config) | {"MASTER"}
    if "HAD" in listed:
        listed.discard("NEGOTIATOR")  # It runs on only one of the central managers.
    listed -= {name.upper() for name in config.words("MASTER_HA_LIST")}  # as these do
    return [name.lower() for name in CORE_DAEMONS if name in listed]
