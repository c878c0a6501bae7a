"""A systemd unit that loads our rules at boot, and again after the site's firewall reloads."""

from __future__ import annotations

import os
from pathlib import Path

from .._node.changes import HEADER, Changes, read_text
from .._node.commands import SYSTEM_PATH, run
from .._node.systemd import has_systemd, is_enabled, is_running

# Each of these may flush every rule, ours too.
_FLUSHERS = "nftables.service iptables.service ip6tables.service netfilter-persistent.service"
_FOLDER = Path("/etc/systemd/system")
_UNIT_TEXT = f"""\
{HEADER}[Unit]
Description={{description}}
DefaultDependencies=no
After=local-fs.target {_FLUSHERS}
Before=condor.service
PartOf={_FLUSHERS}
ReloadPropagatedFrom={_FLUSHERS}

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -e {{script}}
ExecReload=/bin/sh -e {{script}}

[Install]
WantedBy=multi-user.target {_FLUSHERS}
"""


class BootUnit:
    def __init__(self, name: str, description: str) -> None:
        self.script = Path(f"/etc/poolnet/{name}.sh")
        self._unit = _FOLDER / f"poolnet-{name}.service"
        self._text = _UNIT_TEXT.format(description=description, script=self.script)

    def is_installed(self) -> bool:
        return self.script.exists() or self._unit.exists()

    def holds(self, script: str) -> bool:
        return read_text(self.script) == _as_file(script)

    def load_at_boot(self, script: str | None, changes: Changes) -> None:
        unit = self._unit
        if script is None:
            if unit.exists() and not changes.check_mode:
                run("systemctl", "disable", *_now(), unit.name)
                _remove_empty_wants()
            changes.remove(self.script)
            if changes.remove(unit):
                _reload_units(changes)
            return
        changes.write(self.script, _as_file(script))
        if changes.write(unit, self._text):
            _reload_units(changes)
        if not is_enabled(unit.name) or (has_systemd() and not is_running(unit.name)):
            changes.record("enable", unit.name)
            if not changes.check_mode:
                run("systemctl", "enable", *_now(), unit.name)


FIREWALL_UNIT = BootUnit("firewall", "Firewall rules of the HTCondor pool")


def _as_file(script: str) -> str:
    return f"{HEADER}PATH={SYSTEM_PATH}\n{script}"


def _now() -> list[str]:
    return ["--now"] if has_systemd() else []


def _reload_units(changes: Changes) -> None:
    if has_systemd() and not changes.check_mode:
        run("systemctl", "daemon-reload")


def _remove_empty_wants() -> None:
    for unit in _FLUSHERS.split():
        folder = _FOLDER / f"{unit}.wants"
        if folder.is_dir() and not os.listdir(folder):
            folder.rmdir()
