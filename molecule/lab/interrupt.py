"""Kills a run of Ansible, and its module on the node, at a chosen moment."""

from __future__ import annotations

import os
import signal
import subprocess

from .playbooks import PROJECT, environment
from .podman import shell
from .pool import INVENTORY

MODULE = "pkill -KILL -u root -fx /usr/bin/python3"


def kill_run(*arguments: str, node: str, when: str, kill: str = MODULE) -> None:
    """`when` is a shell test on the node. Raises LabError if it never holds."""
    command = ["ansible-playbook", "-i", str(INVENTORY), *arguments, f"--limit={node}"]
    with subprocess.Popen(
        command,
        cwd=PROJECT,
        env=environment(),
        start_new_session=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as run:
        try:
            shell(node, "timeout 180 sh", stdin=f"until {when}; do sleep 0.005; done; {kill}")
        finally:
            os.killpg(run.pid, signal.SIGKILL)
