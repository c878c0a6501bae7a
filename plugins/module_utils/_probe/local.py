"""Finds this node's own daemons: behind its shared port, or on ports of their own."""

from __future__ import annotations

from .._cedar.sinful import Address
from .._condor.config import Config
from .._condor.layout import (
    CORE_DAEMONS,
    advertised_address,
    configured_port,
    daemon_endpoints,
    daemon_list,
    port_in_use,
)
from .own_ports import bound_to, own_port_targets
from .prober import Target


def local_targets(config: Config) -> list[Target]:
    """A daemon that should run and is not found is asked for by name, and so fails its probe."""
    shared = running_targets(config)
    outside, unseen = _outside(config, shared)
    found = {each.daemon.lower() for each in shared + outside} | unseen
    missing = [name for name in _expected_daemons(config) if name not in found]
    port = port_in_use(config) if shared else configured_port(config)
    return shared + _behind(port, missing, config) + outside


def running_targets(config: Config) -> list[Target]:
    """Only the daemons that are there behind the shared port."""
    port = port_in_use(config) or configured_port(config)
    return _behind(port, list(daemon_endpoints(config)), config)


def outside_targets(config: Config) -> list[Target]:
    """Only the daemons that are there on ports of their own."""
    return _outside(config, running_targets(config))[0]


def unseen_daemons(config: Config) -> list[str]:
    """Those on a port of their own that only root can find."""
    return sorted(_outside(config, running_targets(config))[1])


def _outside(config: Config, shared: list[Target]) -> tuple[list[Target], set[str]]:
    listed = {name.lower() for name in ("MASTER", *daemon_list(config))}
    return own_port_targets(config, listed - {each.daemon.lower() for each in shared})


def _behind(port: int, endpoints: list[str], config: Config) -> list[Target]:
    advertised, bound = advertised_address(config), bound_to({port})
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
