"""Asks the master about its daemons."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from .._cedar.sinful import Address, Sinful, find_sinful
from .._node.commands import attempt
from .config import Config
from .layout import master_address, port_in_use

_AT_REST = {"Alive", "Startup", "Hung", "Hold", "Dead", "WaitForStartup", "WaitForStartupFile"}
# HTCondor 25 fails FS authentication while the master has no address, and tries nothing after it.
WITHOUT_FS = "_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS=IDTOKENS,PASSWORD,KERBEROS,SSL,MUNGE"


class MasterReport(NamedTuple):
    states: dict[str, str]  # such as Alive or Hold, by daemon
    knows_its_port: bool

    @property
    def stopping(self) -> list[str]:
        return [name.lower() for name, state in self.states.items() if state not in _AT_REST]


def true_address(config: Config) -> str:
    """Where a tool on this host reaches the master: never at port 0, and never through CCB."""
    own = master_address(config)
    if own is None or not own.endpoint:
        return str(own or "")
    return str(Sinful(Address(own.primary.host, port_in_use(config)), {"sock": own.endpoint}))


def ask_master(config: Config, timeout: float = 60) -> MasterReport | None:
    # condor_who takes no address for a master, only a folder in which to find one.
    with tempfile.TemporaryDirectory(prefix="poolnet-") as folder:
        Path(folder, ".master_address").write_text(f"{true_address(config)}\n", "utf-8")
        for prefix in ((), ("env", WITHOUT_FS)):
            command = (*prefix, "condor_who", "-quick", "-log", folder)
            answer = attempt(*command, timeout=timeout).stdout
            values = dict(re.findall(r'^(\w+) = "(.*)"$', answer, re.MULTILINE))
            if names := re.findall(r"^(\w+)_PID = ", answer, re.MULTILINE):
                own = find_sinful(values.get("MASTER_Addr", ""))
                states = {name: values[name] for name in names if name in values}
                return MasterReport(states, bool(own and own.primary.port))
    return None
