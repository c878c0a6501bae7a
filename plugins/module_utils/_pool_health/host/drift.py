"""Where a node differs from what site.yml left on it."""

from __future__ import annotations

import os
from pathlib import Path

from ..._condor.config import Config
from ..._condor.dropin import DropIn, is_in_force, views
from ..._condor.master import OUR_PROGRAM_NAME, STOCK_PROCESS_NAME, find_shared_port
from ..._condor.our_files import PREFIX, assignments, is_ours, tampered
from ..._condor.settings_file import SettingsFile
from ..._daemon.status import Status
from ..._node.changes import read_text
from ..._node.processes import Process
from ..._pool_sysctl.kernel import Kernel
from ..._pool_sysctl.model import RESERVED_PORTS
from ..._pool_watch.cron_job import CRON_LIST, list_without
from ..._pool_watch.gate import REFUSES
from ..._ports import expand
from ..._shared_port.settings import IS_WHOLE, PROGRAM


def settings_drift(config: Config, master: Process | None, status: Status) -> list[str]:
    drift = tampered() if os.geteuid() == 0 else []
    if is_program_lost(config):
        drift.append(f"{PROGRAM} is missing or damaged")
    elif _written(config).get("SHARED_PORT") == str(PROGRAM):
        serving = find_shared_port(master) if master else None
        if serving and serving.name == STOCK_PROCESS_NAME:
            reason = status.get("reason", "SharedPortLog says why")
            drift.append(f"the stock daemon serves in place of ours: {reason}")
    for path in _our_files(config):
        file = SettingsFile(path.stem.removeprefix(PREFIX), config)
        drift += [
            f"{each} has changed, and daemons have our copy" for each in file.outdated_copies()
        ]
    return drift


def overridden_settings(config: Config) -> list[str]:
    """site.yml cannot mend these, as it never edits a file of the site's."""
    # The site may have a list of its own, and its scripts may close a worker by START.
    written = {k: v for k, v in _written(config).items() if k != CRON_LIST and REFUSES not in v}
    if is_program_lost(config):
        written.pop("SHARED_PORT", None)
    return [
        f"{name} is {now.text(name) or 'unset'} ({now.source(name)}), and was deployed as {value}"
        for name, value, now in views(written, "MASTER")
        if not (is_ours(now.source(name)) or is_in_force(value, now.text(name)))
    ]


def replaced_cron_list(config: Config) -> str:
    return list_without() if CRON_LIST in _written(config) else ""


def _our_files(config: Config) -> list[Path]:
    folders = map(Path, config.words("LOCAL_CONFIG_DIR"))
    return [path for each in folders for path in sorted(each.glob(f"{PREFIX}*.config"))]


def _written(config: Config) -> dict[str, str]:
    """Our settings that are for every daemon."""
    pairs = (pair for path in _our_files(config) for pair in _assignments(path).items())
    return {name: value for name, value in pairs if "." not in name}


def is_program_lost(config: Config) -> bool:
    """Then our drop-in has the master start the stock daemon."""
    if not config.words("LOCAL_CONFIG_DIR"):
        return False
    is_deployed = "SHARED_PORT" in _assignments(DropIn("shared-port", config).path)
    # The drop-in of an earlier release names it whatever has become of it.
    is_passed_over = not config.text("SHARED_PORT").endswith(OUR_PROGRAM_NAME)
    is_checked = bool(Config([IS_WHOLE], "MASTER").text(IS_WHOLE)) if is_passed_over else True
    return is_deployed and not (is_checked and os.access(PROGRAM, os.X_OK))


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


def _assignments(path: Path) -> dict[str, str]:
    return assignments(read_text(path))
