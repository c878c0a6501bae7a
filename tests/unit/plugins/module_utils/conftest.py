"""A test marked `scratch_node` runs as root of its own namespaces, and can change no real host.

It has an empty network, and empty folders wherever the collection writes.
"""

import ctypes
import inspect
import multiprocessing
import os
import subprocess
from pathlib import Path

import pytest

_USER_MOUNT_AND_NETWORK = 0x10000000 | 0x20000 | 0x40000000
_EMPTIED = ("/etc", "/run", "/sys/fs", "/usr/local/sbin", "/var/lib")


def pytest_configure(config):
    config.addinivalue_line("markers", "scratch_node: run in namespaces of its own")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not pyfuncitem.get_closest_marker("scratch_node"):
        return None

    def isolated():
        _leave_the_host()
        names = inspect.signature(pyfuncitem.obj).parameters
        try:
            pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names})
        except pytest.fail.Exception as failure:
            raise AssertionError(failure) from None

    child = multiprocessing.get_context("fork").Process(target=isolated, daemon=True)
    child.start()
    child.join()
    if child.exitcode:
        pytest.fail("see the captured stderr", pytrace=False)
    return True


def _leave_the_host():
    maps = {"setgroups": "deny", "uid_map": f"0 {os.getuid()} 1", "gid_map": f"0 {os.getgid()} 1"}
    if ctypes.CDLL(None, use_errno=True).unshare(_USER_MOUNT_AND_NETWORK):
        raise OSError(ctypes.get_errno(), "user namespaces are needed")
    for name, text in maps.items():
        Path("/proc/self", name).write_text(text)
    links = {link: link.readlink() for link in Path("/etc/alternatives").glob("ip*tables*")}
    protocols = Path("/etc/protocols").read_bytes()
    for folder in _EMPTIED:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "scratch", folder], check=True)
    Path("/etc/alternatives").mkdir()
    for link, target in links.items():
        link.symlink_to(target)
    Path("/etc/protocols").write_bytes(protocols)
