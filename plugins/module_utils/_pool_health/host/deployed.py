"""What runs on this host, and what site.yml has put there."""

from __future__ import annotations

import contextlib

from ..._condor.config import Config
from ..._condor.dropin import DropIn
from ..._condor.master import OUR_PROGRAM_NAME, STOCK_PROCESS_NAME, find_shared_port
from ..._condor.settings_file import COLLECTOR
from ..._daemon.status import Status
from ..._node.errors import NodeError
from ..._node.processes import Process
from ..._pool_firewall.inspection import load_kept
from ..._pool_sysctl.kernel import Kernel
from ..._text import printable
from ..interface import OBSERVING, Deployed
from .drift import is_program_lost

DEPLOYED_SETTINGS = ("CONDOR_VERSION", "SHARED_PORT", "CCB_ADDRESS")


def describe_deployed(
    config: Config, master: Process | None, status: Status, pending_restart: list[str]
) -> Deployed:
    serving = find_shared_port(master) if master else None
    is_stock = serving is not None and serving.name == STOCK_PROCESS_NAME
    firewall = "unknown"
    with contextlib.suppress(NodeError, OSError):
        kept = load_kept()
        firewall = "none" if not kept else kept.backend if kept.rules.is_enforced else OBSERVING
    return Deployed(
        htcondor=config.text("CONDOR_VERSION"),
        shared_port="stock" if is_stock else "python" if serving else "none",
        why_stock=_why_stock(config, status, firewall) if is_stock else "",
        firewall=firewall,
        pending_restart=pending_restart,
    )


def _why_stock(config: Config, status: Status, firewall: str) -> str:
    if is_program_lost(config):
        return "our daemon's file is missing or damaged"
    if config.text("SHARED_PORT").endswith(OUR_PROGRAM_NAME):
        return printable(status.get("reason", "ours is installed, and has not taken over"))
    if not _has_drop_in("shared-port", config):
        parts = {
            "the firewall": firewall not in {"none", "unknown"},
            "the tuning": Kernel().file.exists() or _has_drop_in("tuning", config),
            "the collector's settings": _has_drop_in(COLLECTOR, config),
        }
        if deployed := [part for part, is_there in parts.items() if is_there]:
            return f"site.yml has deployed only {' and '.join(deployed)} here"
        return "site.yml has not deployed ours here"
    if config.text("CCB_ADDRESS"):
        return "this host is a CCB client"
    return "site.yml chose it, for shared_port_implementation or a setting that only stock has"


def _has_drop_in(name: str, config: Config) -> bool:
    return bool(config.words("LOCAL_CONFIG_DIR")) and DropIn(name, config).path.exists()
