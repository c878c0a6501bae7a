"""Asks the master about its daemons, and mends its address.

A master forgets its own address whenever it restarts the shared port daemon, stock too. It then
says that its port is 0, and tools cannot reach it, until a timer of five to six minutes is up.
"""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from .._cedar.sinful import Address, Sinful, find_sinful
from .._condor.config import Config
from .._condor.layout import daemon_list, master_address, port_in_use
from .._node.commands import attempt
from .._node.processes import wait_until

_TOOL_TIMEOUT = 60
_MENDING_TIME = 5
_AT_REST = {"Alive", "Startup", "Hung", "Hold", "Dead", "WaitForStartup", "WaitForStartupFile"}
# HTCondor 25 fails FS authentication while the master has no address, and tries nothing after it.
_WITHOUT_FS = "_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS=IDTOKENS,PASSWORD,KERBEROS,SSL,MUNGE"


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


def ask_master(config: Config) -> MasterReport | None:
    # condor_who takes no address for a master, only a folder in which to find one.
    with tempfile.TemporaryDirectory(prefix="poolnet-") as folder:
        Path(folder, ".master_address").write_text(f"{true_address(config)}\n", "utf-8")
        for prefix in ((), ("env", _WITHOUT_FS)):
            command = (*prefix, "condor_who", "-quick", "-log", folder)
            answer = attempt(*command, timeout=_TOOL_TIMEOUT).stdout
            values = dict(re.findall(r'^(\w+) = "(.*)"$', answer, re.MULTILINE))
            if names := re.findall(r"^(\w+)_PID = ", answer, re.MULTILINE):
                own = find_sinful(values.get("MASTER_Addr", ""))
                states = {name: values[name] for name in names if name in values}
                return MasterReport(states, bool(own and own.primary.port))
    return None


def says_port_zero(config: Config) -> bool:
    """The file is current only after a reconfig."""
    address = master_address(config)
    return address is not None and address.primary.port == 0


def mend_address(config: Config) -> str:
    """Return why the master is left without its address, or nothing if it is seen to have it."""
    report = ask_master(config)
    if report is None:
        return "it does not answer `condor_who -quick`"
    if report.knows_its_port:
        return ""
    if "HAD" in daemon_list(config):
        return "HAD alone decides what runs here"
    if set(report.states.values()) - {"Alive", "Startup"}:
        return "the one command that mends it would also start a daemon that is turned off"

    def is_mended() -> bool:
        answer = ask_master(config)
        return bool(answer and answer.knows_its_port) and not says_port_zero(config)

    # Starting all daemons starts none, and has the master reread the ad file.
    for prefix in (("env", _WITHOUT_FS), ()):
        done = attempt(*prefix, "condor_on", "-addr", true_address(config), timeout=_TOOL_TIMEOUT)
        if done.returncode == 0 and wait_until(is_mended, _MENDING_TIME):
            return ""
    return "it does not take ADMINISTRATOR commands from root on this host"
