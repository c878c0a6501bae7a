"""Mends the master's address.

A master forgets its own address whenever it restarts the shared port daemon, stock too. It then
says that its port is 0, and tools cannot reach it, until a timer of five to six minutes is up.
"""

from __future__ import annotations

from .._condor.config import Config
from .._condor.layout import daemon_list, master_address
from .._condor.master_report import WITHOUT_FS, ask_master, true_address
from .._node.commands import attempt
from .._node.processes import wait_until

_TOOL_TIMEOUT = 60
_MENDING_TIME = 5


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
    for prefix in (("env", WITHOUT_FS), ()):
        done = attempt(*prefix, "condor_on", "-addr", true_address(config), timeout=_TOOL_TIMEOUT)
        if done.returncode == 0 and wait_until(is_mended, _MENDING_TIME):
            return ""
    return "it does not take ADMINISTRATOR commands from root on this host"
