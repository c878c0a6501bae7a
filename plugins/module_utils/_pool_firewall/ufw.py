"""ufw: the chains of the iptables back end, kept in a marked block of ufw's before.rules.

`ufw allow` would take a call for each peer, with the pool half shut out in between, and it merges
a new rule with an equal one of the site's.
"""

from __future__ import annotations

import re
from pathlib import Path

from .._node.changes import Changes, read_text
from .._node.commands import attempt, is_installed
from .._node.systemd import is_enabled
from .._ports import Ports
from .iptables import Iptables
from .read_iptables import TOOLS
from .rules import Rules

_FILES = {4: Path("/etc/ufw/before.rules"), 6: Path("/etc/ufw/before6.rules")}
_SETTINGS = Path("/etc/ufw/ufw.conf")
_PARENTS = {4: "ufw-before-input", 6: "ufw6-before-input"}
_BEGIN, _END = "# BEGIN poolnet.htcondor: managed by Ansible", "# END poolnet.htcondor"
_BLOCK = re.compile(rf"\n{_BEGIN}\r?\n.*?{_END}\r?\n", re.DOTALL)


class Ufw(Iptables):
    name = storage = "ufw"

    def parents(self) -> dict[int, str]:
        return {
            family: parent
            for family, parent in _PARENTS.items()
            if attempt(TOOLS[family], "-w", "-S", parent).returncode == 0
        }

    def is_installed(self) -> bool:
        return is_installed("ufw")

    def is_active(self) -> bool:
        return self.is_installed() and "Status: active" in attempt("ufw", "status").stdout

    def starts_at_boot(self) -> bool:
        is_on = re.search(r"^ENABLED=yes", read_text(_SETTINGS), re.MULTILINE)
        return bool(is_on) and is_enabled("ufw.service")

    def is_usable(self) -> bool:
        return self.is_active()

    def is_stored(self) -> bool:
        return any(_BEGIN in read_text(path) for path in _FILES.values())

    def persist(self, rules: Rules | None, changes: Changes) -> None:
        for family, path in _FILES.items():
            if not path.exists():
                continue
            text = _BLOCK.sub("", read_text(path))
            if rules:
                jump = f"-I {_PARENTS[family]} -j {self.chain}"
                table = ["*filter", *self.lines(rules, family), jump, "COMMIT"]
                text += "\n".join(["", _BEGIN, *table, _END, ""])
            changes.edit(path, text)

    def opening_command(self, protocol: str, ports: Ports, chain: str) -> str:  # noqa: ARG002
        return f"ufw prepend allow {str(ports).replace('-', ':')}/{protocol}"
