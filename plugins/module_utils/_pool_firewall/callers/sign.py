"""A sign that some host calls this node."""

from __future__ import annotations

import ipaddress
from typing import NamedTuple

from ..rules import Caller, as_text

# The variable that would admit a caller. Where signs differ, the first of these counts.
SUBMIT, WORKER = "pool_firewall_submit_networks", "pool_firewall_worker_networks"
MONITOR, TRUSTED = "poolnet_monitor_networks", "poolnet_trusted_networks"
VARIABLES = (SUBMIT, WORKER, TRUSTED, MONITOR)


class Sign(NamedTuple):
    caller: Caller  # Its address may be a network.
    evidence: str
    variable: str = ""  # empty where the sign does not tell what the caller is
    manager: str = ""  # the name of this pool's central manager, if the address is one of its


def as_network(text: str) -> str | None:
    """All that we keep of a stranger's text, if it is an address that another host could have."""
    try:
        network = ipaddress.ip_network(text.strip("[]").partition("%")[0], strict=False)
    except ValueError:
        return None
    if mapped := getattr(network.network_address, "ipv4_mapped", None):
        network = ipaddress.ip_network((mapped, network.prefixlen - 96))
    is_nobody = network.is_loopback or network.is_unspecified or network.is_multicast
    return None if is_nobody else as_text(network)
