"""The node image: Debian 13 with systemd, sshd, HTCondor and each firewall, all switched off."""

from __future__ import annotations

import hashlib
import subprocess
import tempfile
from pathlib import Path

from .podman import PREFIX, LabError, podman

_PACKAGES = (
    "condor,dbus,firewalld,iproute2,iptables,netcat-openbsd,nftables,"
    "openssh-server,procps,python3,sudo,systemd,systemd-sysv,ufw"
)
_SETUP = (
    "systemctl disable condor firewalld ufw",
    "systemctl mask getty.target apt-daily.timer apt-daily-upgrade.timer systemd-logind",
    "useradd --create-home --password '*' operator1",
    "useradd --create-home submitter",
    "echo 'operator1 ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/operator1",
    # Debian's base images leave the standard library uncompiled, which slows every module run.
    "python3 -m compileall -q /usr/lib/python3*/ > /dev/null || true",
)
_RECIPE = (
    "--variant=minbase",
    f"--include={_PACKAGES}",
    *(f'--customize-hook=chroot "$1" sh -c "{step}"' for step in _SETUP),
    "trixie",
)
IMAGE = f"localhost/{PREFIX}:{hashlib.sha256(repr(_RECIPE).encode()).hexdigest()[:12]}"


def build() -> None:
    """Build the image, unless this recipe has been built before."""
    if podman("images", "--quiet", IMAGE):
        return
    print("Building the node image, once. This takes a few minutes.", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        archive = str(Path(folder, "node.tar"))
        if subprocess.run(["mmdebstrap", *_RECIPE, archive], check=False).returncode:
            raise LabError("mmdebstrap could not build the node image; its output is above")
        podman("import", "--quiet", archive, IMAGE)
