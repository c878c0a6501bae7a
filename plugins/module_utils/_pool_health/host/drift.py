"""Where a node differs from what site.yml left on it."""

from __future__ import annotations

import os
from pathlib import Path

from ..._condor.config import Config
from ..._condor.dropin import assignments, is_in_force, views
from ..._condor.layout import COLLECTOR_SETTINGS, named_collectors
from ..._condor.master import OUR_PROGRAM_NAME, STOCK_PROCESS_NAME, find_shared_port
from ..._condor.settings_file import COLLECTOR, SettingsFile
from ..._daemon.status import Status
from ..._node.changes import read_text
from ..._node.processes import Process
from ..._pool_firewall import fail_fast, record
from ..._pool_firewall.detect import BACKENDS
from ..._pool_firewall.state import load_kept
from ..._pool_sysctl.kernel import Kernel
from ..._pool_sysctl.model import RESERVED_PORTS
from ..._ports import expand


def settings_drift(config: Config, master: Process | None, status: Status) -> list[str]:
    written = {
        name: value
        for folder in config.words("LOCAL_CONFIG_DIR")
        for path in sorted(Path(folder).glob("90-poolnet-*.config"))
        for name, value in _assignments(path).items()
        if "." not in name
    }
    drift = [
        f"{name} is {now.text(name) or 'unset'} ({now.source(name)}), and was deployed as {value}"
        for name, value, now in views(written, "MASTER")
        if not is_in_force(value, now.text(name))
    ]
    file = SettingsFile(COLLECTOR, config) if config.words("LOCAL_CONFIG_DIR") else None
    if file and "MASTER.COLLECTOR_HOST" in file.written():
        sites = named_collectors(file.sites_view(COLLECTOR_SETTINGS, "MASTER"))
        if {each[:2] for each in sites} != {each[:2] for each in named_collectors(config)}:
            drift.append("COLLECTOR_HOST has changed, and the daemons report to the old children")
    program = written.get("SHARED_PORT", "")
    if program.endswith(OUR_PROGRAM_NAME):
        if not os.access(program, os.X_OK):
            drift.append(f"{program} is missing or cannot be run")
        serving = find_shared_port(master) if master else None
        if serving and serving.name == STOCK_PROCESS_NAME:
            reason = status.get("reason", "SharedPortLog says why")
            drift.append(f"the stock daemon serves in place of ours: {reason}")
    return drift


def kernel_drift(kernel: Kernel) -> list[str]:
    def holds(key: str, value: str) -> bool:
        if key == RESERVED_PORTS:  # Others may reserve more.
            return expand(value) <= expand(kernel.read(key) or "")
        return kernel.read(key) == value

    return [
        f"{key} is {kernel.read(key) or 'unset'}, and was deployed as {value}"
        for key, value in _assignments(kernel.file).items()
        if not holds(key, value)
    ]


def firewall_drift() -> list[str]:
    return [
        *_rules_drift(),
        *["the fail-fast rules are not in force"] * fail_fast.has_drifted(),
        *["refused callers are not being recorded"] * record.has_drifted(),
    ]


def _rules_drift() -> list[str]:
    kept = load_kept()
    if not kept or not kept.fingerprint:  # none, or staged for the next boot
        return []
    backend = BACKENDS[kept.backend]
    if backend.is_usable() and backend.fingerprint(kept.rules) == kept.fingerprint:
        return []
    return [f"the {backend.name} rules in force are not the ones deployed"]


def _assignments(path: Path) -> dict[str, str]:
    return assignments(read_text(path))
