"""The node image: Debian 13 with systemd, sshd, HTCondor and each firewall, all switched off.

Its HTCondor is 23. With POOLNET_LAB_HTCONDOR=25 it is that of Debian's next release instead.
POOLNET_LAB_RELEASE chooses an older Debian, whose image has no HTCondor.
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

from .podman import PREFIX, LabError, podman

HTCONDOR = os.environ.get("POOLNET_LAB_HTCONDOR", "").strip() or "23"
_STABLE, _NEXT_RELEASE = "trixie", "forky"
RELEASE = os.environ.get("POOLNET_LAB_RELEASE", "").strip() or _STABLE
HAS_HTCONDOR = RELEASE == _STABLE
_PACKAGES = (
    "dbus,firewalld,iproute2,iptables,libfaketime,netcat-openbsd,nftables,"
    "openssh-server,procps,python3,sudo,systemd,systemd-sysv,ufw"
)
# The older releases have no HTCondor. netavark writes podman's rules.
_OWN_PACKAGE = {_STABLE: "condor", "bookworm": "netavark", "bullseye": "ipset"}
_SETUP = (
    "systemctl mask getty.target apt-daily.timer apt-daily-upgrade.timer systemd-logind",
    "useradd --create-home --password '*' operator1",
    "useradd --create-home submitter",
    "echo 'operator1 ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/operator1",
    # Debian's base images leave the standard library uncompiled, which slows every module run.
    "python3 -m compileall -q /usr/lib/python3*/ > /dev/null || true",
)
_DISABLE = f"systemctl disable {'condor ' * HAS_HTCONDOR}firewalld ufw"
_RECIPE = (
    "--variant=minbase",
    f"--include={_OWN_PACKAGE[RELEASE]},{_PACKAGES}",
    *(f'--customize-hook=chroot "$1" sh -c "{step}"' for step in (_DISABLE, *_SETUP)),
    RELEASE,
)
_BASE = f"localhost/{PREFIX}:{hashlib.sha256(repr(_RECIPE).encode()).hexdigest()[:12]}"
IMAGE = _BASE if HTCONDOR == "23" else f"{_BASE}-htcondor-{HTCONDOR}"
_UPGRADE = (
    "DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /mnt/*.deb"
    f" && systemctl disable condor && condor_version | grep 'CondorVersion: {HTCONDOR}[.]'"
)


def build() -> None:
    """Build the image, unless this recipe has been built before."""
    if HTCONDOR not in {"23", "25"}:
        raise LabError(f"POOLNET_LAB_HTCONDOR is {HTCONDOR!r}; it must be 23 or 25")
    if not podman("images", "--quiet", _BASE):
        print("Building the node image, once. This takes a few minutes.", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            archive = str(Path(folder, "node.tar"))
            _run("mmdebstrap", *_RECIPE, archive)
            podman("import", "--quiet", archive, _BASE)
    if not podman("images", "--quiet", IMAGE):
        _upgrade_htcondor()


def _upgrade_htcondor() -> None:
    """This machine's apt fetches and verifies the packages, for the container has no network."""
    print(f"Building the node image with HTCondor {HTCONDOR}, once.", flush=True)
    offline = ("run", "--network=none", "--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096")
    builder = f"{PREFIX}-upgrade"
    with tempfile.TemporaryDirectory() as folder:
        for name in ("lists/partial", "archives/partial", "parts"):
            Path(folder, name).mkdir(parents=True)
        source = podman(*offline, "--rm", _BASE, "head", "-1", "/etc/apt/sources.list")
        status = podman(*offline, "--rm", _BASE, "cat", "/var/lib/dpkg/status")
        Path(folder, "sources.list").write_text(source.replace(_STABLE, _NEXT_RELEASE) + "\n")
        Path(folder, "status").write_text(status + "\n")
        Path(folder).chmod(0o755)  # apt downloads as a user of its own
        places = {
            "Dir::Etc::SourceList": "sources.list",
            "Dir::Etc::SourceParts": "parts",
            "Dir::State::Lists": "lists",
            "Dir::State::status": "status",
            "Dir::Cache": "",
        }
        apt = ["apt-get", "-qq", *(f"-o{key}={folder}/{name}" for key, name in places.items())]
        _run(*apt, "update")
        _run(*apt, "install", "--download-only", "--no-install-recommends", "condor")
        volume = f"--volume={folder}/archives:/mnt:ro"
        podman(*offline, "--replace", f"--name={builder}", volume, _BASE, "sh", "-c", _UPGRADE)
    podman("commit", "--quiet", builder, IMAGE)
    podman("rm", builder)


def _run(*command: str) -> None:
    if subprocess.run(command, check=False).returncode:
        raise LabError(f"{command[0]} could not build the node image; its output is above")
