"""Finds this node's own daemons, and probes them through its shared port."""

from __future__ import annotations

from .._cedar.sinful import Address
from .._condor.config import Config
from .._condor.layout import (
    advertised_address,
    configured_port,
    daemon_endpoints,
    daemon_list,
    daemon_of,
    fronts_collector,
    own_collector_port,
    port_in_use,
)
from .._node.sockets import LISTENING, tcp_sockets
from .prober import Target

CORE_DAEMONS = ("MASTER", "COLLECTOR", "NEGOTIATOR", "SCHEDD", "STARTD")


def local_targets(config: Config) -> list[Target]:
    advertised = advertised_address(config)
    port = port_in_use(config) or configured_port(config)
    bound = _bound_to(port)
    endpoints = list(daemon_endpoints(config))
    # A daemon that should run and has no endpoint is asked for by name, and so fails its probe.
    running = {daemon_of(endpoint).lower() for endpoint in endpoints}
    missing = [name for name in _expected_daemons(config) if name not in running]
    return [
        Target(
            address.from_this_host(),
            endpoint,
            advertised.with_parameters(sock=endpoint) if advertised else None,
        )
        for endpoint in (*endpoints, *missing)
        for address in bound or [Address("127.0.0.1", port)]
    ]


def running_targets(config: Config) -> list[Target]:
    """Only the daemons that are there."""
    endpoints = daemon_endpoints(config)
    return [each for each in local_targets(config) if each.endpoint in endpoints]


def collector_outside(config: Config) -> list[Target]:
    """This node's collector, if it listens on a port of its own."""
    if "COLLECTOR" not in daemon_list(config) or fronts_collector(config):
        return []
    return [Target(each.from_this_host(), "") for each in _bound_to(own_collector_port(config))]


def _bound_to(port: int | None) -> list[Address]:
    return [each.local for each in tcp_sockets(LISTENING) if each.local.port == port]


def _expected_daemons(config: Config) -> list[str]:
    listed = daemon_list(config) | {"MASTER"}
    if "HAD" in listed:
        listed.discard("NEGOTIATOR")  # It runs on only one of the central managers.
    listed -= {name.upper() for name in config.words("MASTER_HA_LIST")}  # as these do
    if not fronts_collector(config):
        listed.discard("COLLECTOR")
    return [name.lower() for name in CORE_DAEMONS if name in listed]
