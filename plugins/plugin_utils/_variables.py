"""A host's variables, checked and in normal form. The roles' argument specs hold the defaults."""

from __future__ import annotations

import difflib
import functools
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml
from ansible.errors import AnsibleError

from ..module_utils._diagnosis.findings import FAIL_ON
from . import _values as values

_ROLES = Path(__file__).resolve().parents[2] / "roles"
_PREFIX = re.compile("poolnet_|shared_port_|pool_[a-z]+_")
READERS: dict[str, Callable[[object], Any]] = {
    "poolnet_addresses": values.hosts,
    "poolnet_batches": values.batches,
    "poolnet_central_manager_group": values.text,
    "poolnet_nat_idle_timeout": values.number(2, 65534),
    "poolnet_pool_size": values.number(1, 1_000_000),
    "poolnet_port": values.number(1, 65535),
    "poolnet_running_jobs": values.number(1, 1_000_000),
    "poolnet_submit_group": values.text,
    "poolnet_trusted_networks": values.hosts,
    "poolnet_worker_group": values.text,
    "pool_firewall_action": values.choice("drop", "reject"),
    "pool_firewall_allow_cut_off": values.switch,
    "pool_firewall_backend": values.choice("auto", "firewalld", "ufw", "nftables", "iptables"),
    "pool_firewall_chain": values.chain,
    "pool_firewall_collector_udp": values.switch,
    "pool_firewall_export_folder": values.text,
    "pool_firewall_ha_ports": values.port_ranges,
    "pool_firewall_inbound_ports": values.port_ranges,
    "pool_firewall_mpi_ports": values.port_ranges,
    "pool_firewall_rollback_seconds": values.number(10, 3600),
    "pool_firewall_submit_networks": values.hosts,
    "pool_firewall_worker_networks": values.hosts,
    "pool_health_fail_on": values.choice(*FAIL_ON),
    "pool_health_report_folder": values.text,
    "pool_health_sample": values.host_count,
    "pool_health_since": values.duration,
    "pool_smoke_timeout": values.number(1, 300),
    "pool_sysctl_overrides": values.overrides,
    "pool_sysctl_reserved_ports": values.port_ranges,
    "shared_port_implementation": values.choice("auto", "python", "stock"),
    "shared_port_max_waiting": values.number(0, 1_000_000),
    "shared_port_metrics_file": values.path,
    "shared_port_restart": values.switch,
}


class InputError(Exception):
    """Something that the user wrote cannot be used. The message says where, and the fix."""


@functools.cache
def _defaults() -> dict[str, object]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    defaults = {}
    for file in _ROLES.glob("*/meta/argument_specs.yml"):
        specs = yaml.load(file.read_text("utf-8"), loader)["argument_specs"]  # noqa: S506
        for name, option in specs["main"]["options"].items():
            defaults[name] = option.get("default")
    return defaults


class Variables:
    def __init__(
        self, host: str, source: Mapping[str, Any], template: Callable[[Any], Any] = lambda v: v
    ) -> None:
        self.host, self._source, self._template = host, source, template

    def __getitem__(self, name: str) -> Any:  # noqa: ANN401 - each reader has a type of its own
        """The value, else the default, else None."""
        return self.read(name, READERS[name])

    def read(self, name: str, reader: Callable[[object], Any]) -> Any:  # noqa: ANN401
        try:
            value = self._template(self._source[name]) if name in self._source else None
            if value is None or (isinstance(value, str) and not value.strip()):
                value = _defaults().get(name)
            return None if value is None else reader(value)
        except (ValueError, AnsibleError) as error:
            raise InputError(f"{self.host}: {name}: {error}") from None

    def check_all(self) -> None:
        for name, reader in READERS.items():
            self.read(name, reader)
        for name in self._source:
            if meant := _probably_meant(name):
                raise InputError(f"{self.host}: {name}: no such variable. Did you mean {meant}?")


def _probably_meant(name: str) -> str | None:
    """The variable of ours that this name misspells. Users may have their own with our prefixes."""
    found = _PREFIX.match(name.lower())
    if found is None or name in READERS:
        return None
    prefix = found[0]
    known = [each.removeprefix(prefix) for each in READERS if each.startswith(prefix)]
    near = difflib.get_close_matches(name.lower().removeprefix(prefix), known, 1, 0.8)
    return prefix + near[0] if near else None
