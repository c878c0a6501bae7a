"""Moves this process into network and mount namespaces of its own.

In there it has fixed addresses and names, a condor account, and no way out.
"""

import ctypes
import os
import resource
import subprocess
import tempfile
from pathlib import Path

PUBLIC_IPV4, PUBLIC_IPV6, PRIVATE_IPV4 = "192.0.2.10", "2001:db8::10", "10.9.0.10"
# The kernel counts descriptors in flight for each user, so parallel runs must not share one.
CONDOR = 61000 + os.getpid() % 4000
OTHER_USER = 65534

_NEW_MOUNTS, _NEW_NETWORK = 0x20000, 0x40000000
_NETWORK = f"""\
link set lo up
link add public type veth peer name private
address add {PUBLIC_IPV4}/24 dev public
address add {PUBLIC_IPV6}/64 dev public nodad
address add {PRIVATE_IPV4}/24 dev private
link set public addrgenmode none up
link set private addrgenmode none up
"""
_ADDITIONS = {
    "/etc/passwd": f"condor:x:{CONDOR}:{CONDOR}::/nonexistent:/usr/sbin/nologin\n",
    "/etc/hosts": "2001:db8::99 gateway.test\n192.0.2.99 gateway.test\n"
    f"127.0.0.1 {os.uname().nodename}\n::1 {os.uname().nodename}\n",
}


def enter_sandbox():
    if ctypes.CDLL(None, use_errno=True).unshare(_NEW_MOUNTS | _NEW_NETWORK):
        raise OSError(ctypes.get_errno(), "cannot make namespaces: this needs root")
    run("mount", "--make-rslave", "/")
    subprocess.run(["ip", "-batch", "-"], input=_NETWORK, text=True, check=True)
    for path, addition in _ADDITIONS.items():
        with tempfile.NamedTemporaryFile("w") as copy:
            copy.write(addition + Path(path).read_text())
            copy.flush()
            os.chmod(copy.name, 0o644)
            run("mount", "--bind", copy.name, path)
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def run(*command):
    subprocess.run(command, check=True)
