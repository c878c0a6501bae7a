"""Where a tool on this host reaches each of its running daemons."""

from __future__ import annotations

from .._cedar.sinful import Address, Sinful
from .config import Config
from .layout import daemon_endpoints, master_address, port_in_use
from .own_ports import daemons_outside


def daemon_addresses(config: Config) -> dict[str, str]:
    """Never at port 0, and never through CCB."""
    outside = {name: each for name, each in daemons_outside(config).items() if each}
    found = {name: f"<{_nearest(each)}>" for name, each in outside.items()}
    if own := master_address(config):
        shared = Address(_nearest(own).host, port_in_use(config))
        found |= {each: str(Sinful(shared, {"sock": each})) for each in daemon_endpoints(config)}
    return found


def _nearest(address: Sinful) -> Address:
    return (address.private_addresses or [address.primary])[0]
