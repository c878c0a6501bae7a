"""A systemd unit that loads our rules at boot, and again after the site's firewall reloads."""

from __future__ import annotations

import os
from pathlib import Path

from .._node.changes import HEADER, Changes
from .._node.commands import SYSTEM_PATH, run
from .._node.systemd import has_systemd, is_enabled, is_running

_SCRIPT = Path("/etc/poolnet/firewall.sh")
_UNIT = Path("/etc/systemd/system/poolnet-firewall.service")
# Each of these may flush every rule, ours too.
_FLUSHERS = "nftables.service iptables.service ip6tables.service netfilter-persistent.service"
_UNIT_TEXT = f"""\
{HEADER}[Unit]
Description=Firewall rules of the HTCondor pool
DefaultDependencies=no
After=local-fs.target {_FLUSHERS}
Before=condor.service
PartOf={_FLUSHERS}
ReloadPropagatedFrom={_FLUSHERS}

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -e {_SCRIPT}
ExecReload=/bin/sh -e {_SCRIPT}

[Install]
WantedBy=multi-user.target {_FLUSHERS}
"""


def load_at_boot(script: str | None, changes: Changes) -> None:
    if script is None:
        if _UNIT.exists() and not changes.check_mode:
            run("systemctl", "disable", *_now(), _UNIT.name)
            _remove_empty_wants()
        changes.remove(_SCRIPT)
        if changes.remove(_UNIT):
            _reload_units(changes)
        return
    changes.write(_SCRIPT, f"{HEADER}PATH={SYSTEM_PATH}\n{script}")
    if changes.write(_UNIT, _UNIT_TEXT):
        _reload_units(changes)
    if not is_enabled(_UNIT.name) or (has_systemd() and not is_running(_UNIT.name)):
        changes.record("enable", _UNIT.name)
        if not changes.check_mode:
            run("systemctl", "enable", *_now(), _UNIT.name)


def _now() -> list[str]:
    return ["--now"] if has_systemd() else []


def _reload_units(changes: Changes) -> None:
    if has_systemd() and not changes.check_mode:
        run("systemctl", "daemon-reload")


def _remove_empty_wants() -> None:
    for unit in _FLUSHERS.split():
        folder = _UNIT.with_name(f"{unit}.wants")
        if folder.is_dir() and not os.listdir(folder):
            folder.rmdir()
