"""Keeps our port range through a master's start.

On a submit node HTCondor's tuning script overwrites the range. Ours runs that script, so that
nothing else that it sets is lost, and then puts the range back.
"""

from __future__ import annotations

import shlex
from pathlib import Path

from .._condor.config import Config
from .._node.changes import HEADER

ENABLE_SETTING = "ENABLE_KERNEL_TUNING"
SCRIPT_SETTING = "LINUX_KERNEL_TUNING_SCRIPT"
SCRIPT = Path("/usr/local/sbin/poolnet-kernel-tuning")
PACKAGED_SCRIPT = "/usr/libexec/condor/linux_kernel_tuning"
SCRIPT_REASON = "runs HTCondor's own script, then restores the port range that it overwrites"


def runs_a_script(config: Config) -> bool:
    """A site can turn HTCondor's script off with either setting."""
    return config.boolean(ENABLE_SETTING, default=True) and bool(config.text(SCRIPT_SETTING))


def render_script(original: str, port_range: str) -> str:
    return f"""\
#!/bin/sh
{HEADER}original={shlex.quote(original)}
# The master runs a script only if root owns it and nobody else can write it. So do we.
if [ -n "$(find -L "$original" -maxdepth 0 -user root -perm -100 ! -perm /022)" ]; then
    "$original" "$@"
fi
echo {shlex.quote(port_range)} > /proc/sys/net/ipv4/ip_local_port_range
"""
