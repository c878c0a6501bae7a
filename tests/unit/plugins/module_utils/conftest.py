"""A test marked `scratch_node` runs as root of its own namespaces, and can change no real host.

It has an empty network, no other process, and empty folders wherever the collection writes. Of the
kernel's keys it can write only its own network's: the rest, such as fs.file-max, are the host's.
With `real_root=True` it gets no user namespace, in which nftables may not rewrite a packet.
"""

import ctypes
import inspect
import multiprocessing
import os
import signal
import subprocess
from pathlib import Path

import pytest

_USER, _MOUNT_PID_AND_NETWORK = 0x10000000, 0x20000 | 0x20000000 | 0x40000000
_PR_SET_PDEATHSIG = 1
_EMPTIED = ("/etc", "/run", "/sys/fs", "/usr/local/sbin", "/var/lib")
_ONLY_NETWORK_KEYS = (
    "--bind /proc/sys/net /proc/sys/net",
    "--rbind /proc/sys /proc/sys",
    "-o remount,bind,ro /proc/sys",
)


def pytest_configure(config):
    config.addinivalue_line("markers", "scratch_node: run in namespaces of its own")


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not (marker := pyfuncitem.get_closest_marker("scratch_node")):
        return None

    def isolated():
        _leave_the_host(**marker.kwargs)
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


def _leave_the_host(*, real_root=False):
    maps = {"setgroups": "deny", "uid_map": f"0 {os.getuid()} 1", "gid_map": f"0 {os.getgid()} 1"}
    kinds = _MOUNT_PID_AND_NETWORK | (0 if real_root else _USER)
    if ctypes.CDLL(None, use_errno=True).unshare(kinds):
        raise OSError(ctypes.get_errno(), "it needs root" if real_root else "it needs namespaces")
    for name, text in {} if real_root else maps.items():
        Path("/proc/self", name).write_text(text)
    if child := os.fork():  # Only a child enters the new PID namespace.
        os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)  # before any other mount
    subprocess.run(["mount", "-t", "proc", "proc", "/proc"], check=True)
    links = {link: link.readlink() for link in Path("/etc/alternatives").glob("ip*tables*")}
    protocols = Path("/etc/protocols").read_bytes()
    for folder in _EMPTIED:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "scratch", folder], check=True)
    for command in _ONLY_NETWORK_KEYS:
        subprocess.run(["mount", *command.split()], check=True)
    assert not os.access("/proc/sys/fs/file-max", os.W_OK)
    Path("/etc/alternatives").mkdir()
    for link, target in links.items():
        link.symlink_to(target)
    Path("/etc/protocols").write_bytes(protocols)
