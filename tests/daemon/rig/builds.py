"""The daemon's file as it ships, and other releases of it, working or faulty."""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

from ansible_collections.poolnet.htcondor.plugins.plugin_utils._daemon_file import (
    build_daemon_file,
    pack,
    read_sources,
)

from .tools import REPOSITORY

FIRST_RELEASE = "de9e9bf"
RELEASES = {"0.1.0": FIRST_RELEASE, "0.2.0": "2de23c4", "0.3.0": "623ed0b"}
shipped = functools.cache(build_daemon_file)


@functools.cache
def released(commit=FIRST_RELEASE):
    """The file of an earlier commit, built by that commit's own code."""
    with tempfile.TemporaryDirectory() as folder:
        tree = subprocess.check_output(["git", "archive", commit], cwd=REPOSITORY)
        subprocess.run(["tar", "-x"], input=tree, cwd=folder, check=True)
        build = [sys.executable, "-m", "plugins.plugin_utils._daemon_file", "built"]
        subprocess.run(build, cwd=folder, check=True)
        return Path(folder, "built").read_bytes()


def release(version):
    return pack(*read_sources(), version)


def with_fault(module, code):
    """The file, with `code` added to the end of one of the daemon's modules."""
    launcher, files = read_sources()
    files[f"poolnet/_daemon/{module}.py"] += f"\n{code}\n"
    return pack(launcher, files, shipped().version)
