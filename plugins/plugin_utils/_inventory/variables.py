"""A host's variables, checked, typed and in normal form. meta/variables.yml has the defaults."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Generic, Literal, TypeVar, cast

import yaml
from ansible.errors import AnsibleError

from ...module_utils._pool_collector.interface import MAX_CHILDREN
from ...module_utils._pool_health.history.story import parse_job
from .._ansible.internals import decrypted
from .._errors import InputError
from . import entries, values

Value = TypeVar("Value")
_FILE = Path(__file__).resolve().parents[3] / "meta/variables.yml"
_OF_WINDOWS = {"winrm", "psrp", "powershell", "cmd"}
SPECS = yaml.safe_load(_FILE.read_text("utf-8"))


class _Variable(Generic[Value]):
    """Without a reader, it takes one of its spec's choices."""

    def __init__(self, reader: Callable[[object], Value] | None = None) -> None:
        self._reader = reader

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name
        self._read = self._reader or values.choice(*SPECS[name]["choices"])

    def __get__(self, variables: Variables, _owner: type) -> Value:
        default = SPECS[self._name].get("default")
        return cast("Value", variables.read(self._name, self._read, default))


def _hosts_beside_patterns(value: object) -> list[str]:
    patterns = _name_patterns(value)
    return values.hosts([each for each in values.items(value) if each.lower() not in patterns])


def _name_patterns(value: object) -> list[str]:
    """Such as *.example.org, as FLOCK_FROM may have them."""
    patterns = [each.lower() for each in values.items(value) if "*" in each]
    for each in patterns:
        if re.fullmatch(r"[\d.*]*\d[\d.*]*", each):
            raise ValueError(f"{each!r} must be written as a network, such as 192.0.2.0/24")
    return patterns


class Variables:
    """`source` has them as Ansible does, and `template` works out one that holds Jinja."""

    poolnet_addresses = _Variable["list[str] | None"](values.hosts)
    poolnet_batches = _Variable(values.batches)
    poolnet_central_manager_group = _Variable(values.text)
    poolnet_condor_config = _Variable["str | None"](values.path)
    poolnet_condor_settings = _Variable(values.condor_settings)
    poolnet_drain_at_once = _Variable(values.host_count)
    poolnet_drain_timeout = _Variable(values.number(0, 30 * 86400))
    poolnet_expiry_warning_days = _Variable(values.number(0, 3650))
    poolnet_fail_fast = _Variable(values.switch)
    poolnet_inventory_file = _Variable(values.folder)
    poolnet_log_in = _Variable["bool | None"](values.switch)
    poolnet_members_file = _Variable["Path | None"](values.folder)
    poolnet_monitor_networks = _Variable(values.hosts)
    poolnet_nat_idle_timeout = _Variable["int | None"](values.number(2, 65534))
    poolnet_pool_size = _Variable["int | None"](values.number(1, 1_000_000))
    poolnet_port = _Variable["int | None"](values.number(1, 65535))
    poolnet_retire_evict = _Variable(values.switch)
    poolnet_retire_hosts = _Variable(values.items)
    poolnet_running_jobs = _Variable["int | None"](values.number(1, 1_000_000))
    poolnet_submit_group = _Variable(values.text)
    poolnet_trusted_networks = _Variable(values.hosts)
    poolnet_worker_group = _Variable(values.text)
    pool_collector_ad_lifetime = _Variable["int | None"](values.number(20, 86400))
    pool_collector_ccb = _Variable(values.switch)
    pool_collector_children = _Variable(values.number(0, MAX_CHILDREN))
    pool_collector_query_workers = _Variable["int | None"](values.number(1, 1000))
    pool_collector_update_interval = _Variable["int | None"](values.number(10, 43200))
    pool_firewall_action = _Variable["Literal['drop', 'reject', 'admit', 'observe'] | None"]()
    pool_firewall_allow_cut_off = _Variable(values.switch)
    pool_firewall_backend = _Variable[str]()
    pool_firewall_chain = _Variable["str | None"](values.chain)
    pool_firewall_collector_udp = _Variable(values.switch)
    pool_firewall_export_folder = _Variable(values.folder)
    pool_firewall_ha_ports = _Variable(values.port_ranges)
    pool_firewall_inbound_ports = _Variable(values.port_ranges)
    pool_firewall_let_go = _Variable(_hosts_beside_patterns)
    pool_firewall_mpi_ports = _Variable(values.port_ranges)
    pool_firewall_rollback_seconds = _Variable(values.number(10, 3600))
    pool_firewall_submit_networks = _Variable(values.hosts)
    pool_firewall_worker_networks = _Variable(values.hosts)
    pool_health_accept = _Variable(entries.acceptances)
    pool_health_fail_on = _Variable[str]()
    pool_health_job = _Variable["str | None"](parse_job)
    pool_health_metrics_file = _Variable["Path | None"](values.folder)
    pool_health_report_folder = _Variable(values.folder)
    pool_health_sample = _Variable(values.host_count)
    pool_health_since = _Variable(values.moment)
    pool_health_source = _Variable[Literal["ssh", "collector"]]()
    pool_health_until = _Variable["str | None"](values.moment)
    pool_smoke_job_commands = _Variable(values.submit_commands)
    pool_smoke_job_submit_node = _Variable["str | None"](values.text)
    pool_smoke_job_timeout = _Variable(values.number(10, 3600))
    pool_smoke_job_user = _Variable["str | None"](values.account)
    pool_smoke_timeout = _Variable(values.number(1, 300))
    pool_sysctl_free_outbound_ports = _Variable(values.switch)
    pool_sysctl_overrides = _Variable(values.overrides)
    pool_sysctl_reserved_ports = _Variable(values.port_ranges)
    pool_watch_enabled = _Variable(values.switch)
    pool_watch_gate = _Variable(values.switch)
    pool_watch_keep_days = _Variable(values.number(1, 3650))
    pool_watch_max_megabytes = _Variable(values.number(1, 10_000))
    pool_watch_needs = _Variable(entries.needs)
    pool_watch_probes = _Variable(values.switch)
    pool_watch_metrics_file = _Variable["str | None"](values.path)
    shared_port_allow_unguarded_swap = _Variable(values.switch)
    shared_port_implementation = _Variable[Literal["auto", "python", "stock"]]()
    shared_port_max_waiting = _Variable(values.number(0, 1_000_000))
    shared_port_metrics_file = _Variable["str | None"](values.path)
    shared_port_restart = _Variable(values.switch)
    shared_port_timeout = _Variable(values.number(10, 3600))

    def __init__(
        self,
        host: str,
        source: Mapping[str, object],
        template: Callable[[object], object] = lambda value: value,
    ) -> None:
        self.host, self.source, self._template = host, source, template

    @property
    def takes_logins(self) -> bool:
        if self.poolnet_log_in is not None:
            return self.poolnet_log_in
        ways = (
            self.read(name, values.text) for name in ("ansible_connection", "ansible_shell_type")
        )
        return _OF_WINDOWS.isdisjoint((each or "").lower().rpartition(".")[2] for each in ways)

    def for_removal(self) -> Variables:
        """With defaults in place of all that asks for something to be put on a host."""
        names = [name for name, spec in SPECS.items() if spec.get("for_removal")]
        return Variables(self.host, {name: self.source.get(name) for name in names}, self._template)

    def fill(self, request: type[Value], role: str, **worked_out: object) -> Value:
        """Any other field takes the variable of its name, after `role` or `poolnet`."""
        for name in request.__annotations__.keys() - worked_out.keys():
            own = f"{role}_{name}"
            worked_out[name] = getattr(self, own if own in SPECS else f"poolnet_{name}")
        return cast("Value", worked_out)

    def read(
        self, name: str, reader: Callable[[object], Value], default: object = None
    ) -> Value | None:
        """A blank value counts as none."""
        try:
            value = self.source.get(name)
            value = decrypted(value if _is_plain(value) else self._template(value))
            if value is None or (isinstance(value, str) and not value.strip()):
                value = default
            return None if value is None else reader(value)
        except (ValueError, AnsibleError) as error:
            raise InputError(f"{name}: {error}", self.host) from None


def let_go_patterns(variables: Variables) -> list[str]:
    """The entries that `pool_firewall_let_go` leaves out."""
    return variables.read("pool_firewall_let_go", _name_patterns) or []


def _is_plain(value: object) -> bool:
    """Most values are, and templating each of them for 5,000 hosts takes seconds."""
    return value is None or isinstance(value, int) or (isinstance(value, str) and "{" not in value)
