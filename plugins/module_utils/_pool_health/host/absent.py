"""The daemons of DAEMON_LIST that do not run, and why they and others ended."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from ..._condor.config import Config
from ..._condor.layout import daemon_list
from ..._condor.master_report import ask_master
from ..._condor.syslog import SYSLOG_SETTINGS, Syslog, goes_to_syslog, senders_of
from ..._node.errors import NodeError
from .last_words import last_words, last_words_in

_ABSENT = {"Hold", "Dead"}
_LAST_LINES = 500


def absent_daemons(config: Config, answered: Collection[str], timeout: float) -> dict[str, str]:
    """The master's word for each. It is asked only if the probes leave some daemon in doubt."""
    listed = daemon_list(config)
    in_doubt = listed - {"SHARED_PORT", *(name.upper() for name in answered)}
    if not in_doubt:
        return {}
    if (report := ask_master(config, timeout)) is None:
        raise NodeError("the master does not answer `condor_who -quick`")
    standby = {name.upper() for name in config.words("MASTER_HA_LIST")}
    if "HAD" in listed and report.states.get("NEGOTIATOR") == "Hold":
        standby.add("NEGOTIATOR")
    return {
        name.lower(): state
        for name, state in report.states.items()
        if state in _ABSENT and name.upper() in in_doubt - standby
    }


def reasons_for_ending(daemons: Collection[str]) -> dict[str, str]:
    names = [name.upper() for name in daemons]
    config = Config([*SYSLOG_SETTINGS, *names, *(f"{name}_LOG" for name in names)], "MASTER")
    return {name.lower(): _reason(name, config) for name in names}


def _reason(name: str, config: Config) -> str:
    if (program := config.text(name)) and not os.access(program, os.X_OK):
        return f"{program}, which {name} names ({config.source(name)}), cannot be run"
    if goes_to_syslog(config, f"{name}_LOG"):
        texts = Syslog(senders_of(config), name, timeout=10).read(0, _LAST_LINES).texts
        return last_words_in(b"".join(texts.values()), of_last_run=name == "MASTER")
    log = config.text(f"{name}_LOG", f"{config.text('LOG')}/{name.title()}Log")
    return last_words(Path(log), of_last_run=name == "MASTER")
