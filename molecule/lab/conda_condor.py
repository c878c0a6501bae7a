"""HTCondor 24 from conda-forge as a system service, for the Debian releases that package none."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from .podman import shell, write

_PACKAGE = "htcondor=24.12.4"
_HOME = "/opt/htcondor"
_CONFIG = f"""\
RELEASE_DIR = {_HOME}
SBIN = $(RELEASE_DIR)/bin
LIBEXEC = $(RELEASE_DIR)/libexec/condor
LOCAL_DIR = /var/lib/condor
ETC = /etc/condor
LOCAL_CONFIG_DIR = $(ETC)/config.d
SEC_PASSWORD_DIRECTORY = $(ETC)/passwords.d
SEC_TOKEN_SYSTEM_DIRECTORY = $(ETC)/tokens.d
LOG = /var/log/condor
LOCK = /run/condor
RUN = /run/condor
"""
_UNIT = f"""\
[Unit]
After=network.target
[Service]
ExecStartPre=install -d -o condor -g condor /run/condor
ExecStart={_HOME}/bin/condor_master -f
KillMode=mixed
KillSignal=SIGQUIT
LimitNOFILE=32768
TasksMax=infinity
[Install]
WantedBy=multi-user.target
"""
_SETUP = f"""\
useradd --system condor
install -d -o condor -g condor /var/log/condor /var/lib/condor/spool /var/lib/condor/execute
ln -s {_HOME}/bin/condor_* /usr/bin
"""


def volume() -> str:
    """podman's option that lends a container the programs, which are installed here once."""
    folder = Path(os.environ["POOLNET_TOOLS"], "pool-htcondor")
    installer = Path(__file__).resolve().parents[2] / "tools/install-conda"
    subprocess.run([sys.executable, installer, folder, _PACKAGE], check=True)
    return f"--volume={folder}:{_HOME}:ro"


def set_up(node: str) -> None:
    write(node, "/etc/condor/condor_config", _CONFIG)
    write(node, "/etc/condor/config.d/00-security.config", "use security:recommended\n")
    write(node, "/etc/systemd/system/condor.service", _UNIT)
    shell(node, _SETUP)
