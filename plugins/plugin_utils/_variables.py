"""A host's variables, checked and in normal form. The roles' argument specs hold the defaults."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from ansible.errors import AnsibleError

from ..module_utils._pool_health.findings import FAIL_ON
from . import _values as values

_ROLES = Path(__file__).resolve().parents[2] / "roles"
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


def _read_defaults() -> dict[str, object]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    defaults = {}
    for file in _ROLES.glob("*/meta/argument_specs.yml"):
        specs = yaml.load(file.read_text("utf-8"), loader)["argument_specs"]  # noqa: S506
        for name, option in specs["main"]["options"].items():
            defaults[name] = option.get("default")
    return defaults


_DEFAULTS = _read_defaults()  # on import, which comes before Ansible forks for each host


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
            value = self._source.get(name)
            value = value if _is_plain(value) else self._template(value)
            if value is None or (isinstance(value, str) and not value.strip()):
                value = _DEFAULTS.get(name)
            return None if value is None else reader(value)
        except (ValueError, AnsibleError) as error:
            raise InputError(f"{self.host}: {name}: {error}") from None

    @property
    def names(self) -> Iterable[str]:
        return self._source.keys()

    def is_in(self, group: str) -> bool:
        return group == "all" or group in self._source["group_names"]


def _is_plain(value: object) -> bool:
    """Most values are, and templating each of them for 5,000 hosts takes seconds."""
    return value is None or isinstance(value, int) or (isinstance(value, str) and "{" not in value)
