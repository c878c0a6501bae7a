"""The Prometheus textfile, whose path the user chooses. Only one that the daemon wrote is ours."""

from __future__ import annotations

import subprocess
from pathlib import Path

from .._condor.config import Config
from .._daemon.supervisor.privileges import act_as_condor
from .._node.errors import NodeError

SETTING = "POOLNET_SHARED_PORT_METRICS_FILE"
_FIRST_WORDS = b"# HELP poolnet_shared_port_"


def is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_FIRST_WORDS)) == _FIRST_WORDS


def require_writable(path: Path, config: Config | None) -> None:
    """The daemon writes a new file beside it, and renames that."""
    if (path.is_symlink() or path.exists()) and not is_ours(path):
        raise NodeError(
            f"shared_port_metrics_file: {path} exists, and the daemon did not write it. Name a"
            " file of its own."
        )
    if config is None:
        return
    folder = str(path.parent)
    test = ("test", "-d", folder, "-a", "-w", folder, "-a", "-x", folder)
    if subprocess.call(test, preexec_fn=lambda: act_as_condor(config)):
        raise NodeError(
            f"shared_port_metrics_file: the condor account cannot write in {folder}. Create that"
            " folder and give the account write access to it, or name another."
        )
