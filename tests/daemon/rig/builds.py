"""The daemon's file as it ships, and other releases of it, working or faulty."""

import functools
import io
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from ansible_collections.poolnet.htcondor.plugins.plugin_utils._daemon_file import build_daemon_file

from .tools import REPOSITORY

FIRST_RELEASE = "de9e9bf"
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


def edited(member, edit, edit_launcher=str):
    content = shipped().content
    output = io.BytesIO()
    output.write(edit_launcher(content[: content.index(b"PK\3\4")].decode()).encode())
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(output, "a") as new:
        assert member in old.namelist()
        for name in old.namelist():
            text = old.read(name).decode()
            new.writestr(name, edit(text) if name == member else text)
    return output.getvalue()


def release(version):
    def renumber(text):
        return text.replace(shipped().version, version)

    return edited("__main__.py", renumber, renumber)


def with_fault(module, code):
    """The file, with `code` added to the end of one of the daemon's modules."""
    return edited(f"poolnet/_daemon/{module}.py", lambda text: f"{text}\n{code}\n")
