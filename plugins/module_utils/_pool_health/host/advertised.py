"""The addresses that this host advertises, and the settings that chose them."""

from __future__ import annotations

from ..._cedar.sinful import Sinful
from ..._condor.config import Config
from ..._condor.layout import advertised_address, master_address
from ..._text import printable
from ..evidence import Addresses
from .own_addresses import is_local

_PRIVATE = ("PRIVATE_NETWORK_INTERFACE", "PRIVATE_NETWORK_NAME")
_PUBLIC = ("TCP_FORWARDING_HOST", "NETWORK_INTERFACE")
ADDRESS_SETTINGS = (*_PRIVATE, *_PUBLIC)


def read_addresses(config: Config, *, has_shared_port: bool) -> Addresses:
    shared = advertised_address(config) if has_shared_port else master_address(config)
    hosts = [each.host for each in shared.addresses] if shared else []
    foreign = tuple(host for host in hosts if not is_local(host))
    return Addresses(shared, master_address(config), foreign, _choosers(shared, config))


def _choosers(shared: Sinful | None, config: Config) -> dict[str, str]:
    if shared is None:
        return {}
    private = {each.host: _chooser(_PRIVATE, config) for each in shared.private_addresses}
    return private | {each.host: _chooser(_PUBLIC, config) for each in shared.addresses}


def _chooser(names: tuple[str, ...], config: Config) -> str:
    for name in names:
        if (value := config.text(name, "*")) != "*":
            return printable(f"{name} = {value} ({config.source(name)}) chose it.")
    return "HTCondor chose it among the host's addresses, since NETWORK_INTERFACE names none."
