"""HTCondor's packages have been upgraded, and the old daemons still run."""

from __future__ import annotations

import re
from pathlib import Path

from .._node.changes import read_text, stat_of
from .._node.commands import attempt
from .config import Config, find_tool

_VERSION = re.compile(r"\$CondorVersion: (\S+)")
_BUILD_TIME = 3600  # A package's files are dated within so many seconds of its programs, or before.


def version_in(text: str) -> str:
    """That of an address file, or of a daemon's summary of its settings."""
    found = _VERSION.search(text)
    return found[1] if found else ""


def pending_upgrade(config: Config) -> list[str]:
    running = version_in(read_text(Path(config.text("MASTER_ADDRESS_FILE", "/dev/null"))))
    installed = config.text("CONDOR_VERSION")
    if running and installed and running != installed:
        return [f"version {installed} is installed and {running} still runs, so a restart is due"]
    return []


def is_as_packaged(path: Path) -> bool:
    """A package's file keeps the date of its build until someone edits it."""
    file, program = stat_of(path), stat_of(Path(find_tool("condor_config_val") or "/"))
    if not file or not program or file.st_mtime > program.st_mtime + _BUILD_TIME:
        return False
    questions = (("dpkg-query", "--search"), ("rpm", "--query", "--file"))
    return any(attempt(*each, str(path)).returncode == 0 for each in questions)
