"""Tunes a node, or puts back what it had."""

from __future__ import annotations

import functools
import resource
from pathlib import Path

from .._condor.config import Config
from .._condor.dropin import Value
from .._condor.layout import DEFAULT_PORT, configured_port, master_config
from .._condor.master import find_master
from .._condor.port_range import RANGE_SETTINGS
from .._condor.settings_file import SettingsFile
from .._harm.watch import undone_if_harmful
from .._node.changes import HEADER, Changes, read_text
from .._node.errors import NodeError
from .._node.systemd import has_systemd
from .._ports import condense, expand
from .._reconfigure import reconfigure_if_due
from . import state
from .capacity import Resources, require_fit
from .cures import Cures
from .interface import Request
from .kernel import Kernel
from .model import CONNTRACK_MAX, PORT_RANGE, RESERVED_PORTS, WIDEST_RANGE, Workload
from .plan import parse_range, plan_condor, plan_kernel, reserved_at_boot
from .site_limits import kept_by_one_daemon, sites_limits
from .tuning_script import (
    ENABLE_SETTING,
    PACKAGED_SCRIPT,
    SCRIPT,
    SCRIPT_REASON,
    SCRIPT_SETTING,
    render_script,
    runs_a_script,
)

_MODULES = Path("/etc/modules-load.d/poolnet.conf")
_SETTINGS = (ENABLE_SETTING, SCRIPT_SETTING, *RANGE_SETTINGS)
_DEFAULT_JOBS = 10000
_CAP_SYS_RESOURCE = 24


def converge(request: Request, changes: Changes) -> dict[str, object]:
    tuning = _Tuning(request, changes)
    with undone_if_harmful(changes):
        if request["state"] == "absent":
            tuning.remove()
        else:
            tuning.tune(request)
    return {}


class _Tuning:
    def __init__(self, request: Request, changes: Changes) -> None:
        self._changes, self._kernel = changes, Kernel()
        self._config = master_config(*_SETTINGS)
        self._file = SettingsFile("tuning", self._config)
        self._cures = Cures(
            self._config, request["condor_settings"], frees_outbound=request["free_outbound"]
        )
        self._state = state.load()
        self._unset: dict[str, str] = {}
        self._limits: dict[str, int] = {}

    def tune(self, request: Request) -> None:
        self._cures.require_no_harm()
        workload, overrides = self._workload(request), request["overrides"]
        ceiling = self._descriptor_ceiling()
        for_condor = {name: value for name, value in overrides.items() if "." not in name}
        for_kernel = {name: value for name, value in overrides.items() if "." in name}
        self._limits = sites_limits(self._file, self._config)
        settings = plan_condor(workload, self._limits, self._file.written(), for_condor, ceiling)
        port = request["port"] or (configured_port(self._config) if self._config else DEFAULT_PORT)
        others = self._sites_reserved_ports() | reserved_at_boot(self._kernel)
        reserved = others | expand(",".join(request["reserved_ports"])) | ({port} - {0})
        if RESERVED_PORTS in overrides:
            reserved = expand(overrides[RESERVED_PORTS])
        backlog = self._resulting("SOCKET_LISTEN_BACKLOG", settings)
        keys = plan_kernel(workload, self._kernel, reserved, for_kernel, backlog)
        keys = self._settable(keys)
        resources = self._resources(keys, settings, reserved, ceiling)
        require_fit(workload, resources)
        tuning_script = self._plan_script(workload, keys, settings)
        if self._config and (kept := kept_by_one_daemon(settings, self._file, self._config)):
            self._changes.notes.append(f"Left alone, and outranking ours: {', '.join(kept)}.")
        self._note_later_files(keys)
        after = self._state._replace(reserved=reserved - others, displaced=others - reserved)
        self._apply(keys, settings, tuning_script, after)

    def remove(self) -> None:
        self._apply({}, {}, None, self._state)

    def _workload(self, request: Request) -> Workload:
        kinds, config = frozenset(request["kinds"]), self._config
        jobs = slots = 0
        if "submit" in kinds:
            limit = (
                _as_read_by("SCHEDD", "MAX_JOBS_RUNNING", _DEFAULT_JOBS)
                if config
                else _DEFAULT_JOBS
            )
            limit = int(request["condor_settings"].get("MAX_JOBS_RUNNING", limit))
            jobs = request["running_jobs"] or limit
        if "worker" in kinds and config:
            slots = _as_read_by("STARTD", "NUM_CPUS", 1)
        size, timeout = request["pool_size"], request["nat_idle_timeout"]
        return Workload(kinds, jobs, size, slots, timeout, request["is_brokered"])

    def _descriptor_ceiling(self) -> int:
        """The highest descriptor limit that a daemon started as root can give itself here."""
        capabilities = read_text(Path("/proc/self/status")).partition("CapEff:")[2].split()[0]
        in_first_user_namespace = "4294967295" in read_text(Path("/proc/self/uid_map"))
        if int(capabilities, 16) >> _CAP_SYS_RESOURCE & 1 and in_first_user_namespace:
            return int(self._kernel.read("fs.nr_open") or 2**20)
        if master := find_master(self._config):
            limit = master.number_after("limits", r"Max open files\s+[0-9]+")
            if limit:
                return limit
        return resource.getrlimit(resource.RLIMIT_NOFILE)[1]

    def _resulting(self, name: str, settings: dict[str, Value]) -> int:
        return int(settings[name].value) if name in settings else self._limits[name]

    def _settable(self, keys: dict[str, Value]) -> dict[str, Value]:
        """Those that can be set now, or in an image that is being built, when it boots."""
        settable = {}
        for key, wanted in keys.items():
            live = self._kernel.read(key)
            if live is None:
                absent = "conntrack is not loaded" if key == CONNTRACK_MAX else "no such key here"
                self._unset[key] = absent
            elif self._kernel.can_write(key):
                settable[key] = wanted
            elif live != wanted.value and has_systemd():
                self._unset[key] = f"read-only here, at {live} where {wanted.value} is needed"
            elif live != wanted.value:
                self._unset[key] = "read-only here, and staged for the next boot"
                settable[key] = wanted
        return settable

    def _resources(
        self, keys: dict[str, Value], settings: dict[str, Value], reserved: set[int], ceiling: int
    ) -> Resources:
        for name, each in settings.items():
            if name.endswith("_DESCRIPTORS") and int(each.value) > ceiling:
                raise NodeError(
                    f"pool_sysctl_overrides sets {name} to {each.value}, but no process here may"
                    f" have more than {ceiling}, and the daemon would not start. Lower it."
                )
        ports = keys[PORT_RANGE].value if PORT_RANGE in keys else self._kernel.read(PORT_RANGE)
        return Resources(
            parse_range(ports) if ports else WIDEST_RANGE,
            reserved,
            self._cures.outbound_range(),
            min(ceiling, self._resulting("SCHEDD_MAX_FILE_DESCRIPTORS", settings)),
            min(ceiling, self._resulting("COLLECTOR_MAX_FILE_DESCRIPTORS", settings)),
        )

    def _plan_script(
        self, workload: Workload, keys: dict[str, Value], settings: dict[str, Value]
    ) -> str | None:
        config = self._config
        if "submit" not in workload.kinds or PORT_RANGE not in keys:
            return None
        if parse_range(keys[PORT_RANGE].value) == WIDEST_RANGE:
            return None  # just what HTCondor's script sets
        if config and not runs_a_script(config):
            return None
        if config and config.text(SCRIPT_SETTING) != str(SCRIPT):
            self._state = self._state._replace(script=config.text(SCRIPT_SETTING))
        settings[SCRIPT_SETTING] = Value(str(SCRIPT), SCRIPT_REASON)
        original = self._state.script or PACKAGED_SCRIPT
        return render_script(original, keys[PORT_RANGE].value)

    def _note_later_files(self, keys: dict[str, Value]) -> None:
        for key, wanted in keys.items():
            for last in self._kernel.assignments(key)[-1:]:
                if last.after_ours and last.value != wanted.value:
                    self._unset[key] = (
                        f"{last.file} overrides ours at the next boot, with {last.value} where"
                        f" {wanted.value} is needed; remove it there"
                    )

    def _apply(
        self,
        keys: dict[str, Value],
        settings: dict[str, Value],
        tuning_script: str | None,
        after: state.State,
    ) -> None:
        changes = self._changes
        live = self._released_values(keys) | _plain(keys)
        to_write = {
            key: value
            for key, value in live.items()
            if self._kernel.read(key) != value and self._kernel.can_write(key)
        }
        self._file.require_possible(settings)
        self._cures.apply(changes)
        before = {key: self._kernel.read(key) or "" for key in keys} | self._state.before
        if not changes.check_mode:  # first, so that a run interrupted at any point can be undone
            changes.keep_for_undoing(state.FILE)
            reserved = self._state.reserved | after.reserved
            displaced = self._state.displaced | after.displaced
            state.save(state.State(before, reserved, displaced, after.script))
        if tuning_script:
            changes.write(SCRIPT, tuning_script, 0o755)
        self._file.bring_to(settings, changes)
        if not tuning_script:
            changes.remove(SCRIPT)
        lines = "".join(f"# {each.reason}\n{key} = {each.value}\n" for key, each in keys.items())
        self._own_file(self._kernel.file, lines)
        # Without the module, its keys are not there when sysctl runs at boot.
        self._own_file(_MODULES, "nf_conntrack\n" if CONNTRACK_MAX in keys else "")
        self._write_keys(to_write)
        after = after._replace(before={key: before[key] for key in keys})
        changes.has_chores |= after != state.load() if keys else state.FILE.exists()
        if not changes.check_mode:
            state.save(after)
            reconfigure_if_due()
        self._note_unset()

    def _own_file(self, path: Path, lines: str) -> None:
        if lines:
            self._changes.write(path, HEADER + lines)
        else:
            self._changes.remove(path)

    def _sites_reserved_ports(self) -> set[int]:
        """What would be reserved without us, ports that others have added since included."""
        live = expand(self._kernel.read(RESERVED_PORTS) or "")
        return (live - self._state.reserved) | self._state.displaced

    def _released_values(self, keys: dict[str, Value]) -> dict[str, str]:
        """The earlier values of the keys that we no longer manage."""
        values = {
            key: before
            for key, before in self._state.before.items()
            if key not in keys and self._kernel.can_write(key)
        }
        if RESERVED_PORTS in values:
            values[RESERVED_PORTS] = condense(self._sites_reserved_ports())
        return values

    def _write_keys(self, values: dict[str, str]) -> None:
        for key, value in values.items():
            before = self._kernel.read(key) or ""
            self._changes.record("set", key, before, value)
            self._changes.undoing.append(functools.partial(self._kernel.write, key, before))
            if not self._changes.check_mode and (complaint := self._kernel.write(key, value)):
                raise NodeError(f"Cannot set {key}: {complaint}. See pool_sysctl_overrides.")

    def _note_unset(self) -> None:
        by_reason: dict[str, list[str]] = {}
        for key, reason in self._unset.items():
            by_reason.setdefault(reason, []).append(key)
        for reason, keys in by_reason.items():
            self._changes.notes.append(f"Not set ({reason}): {', '.join(keys)}.")


def _as_read_by(daemon: str, name: str, default: int) -> int:
    return Config([name], daemon).integer(name, default)


def _plain(values: dict[str, Value]) -> dict[str, str]:
    return {name: each.value for name, each in values.items()}
