"""The node image: Debian 13 with systemd, sshd, HTCondor and each firewall, all switched off.

Its HTCondor is 23. With POOLNET_LAB_HTCONDOR=25 it is that of Debian's next release instead.
POOLNET_LAB_RELEASE chooses an older Debian, which borrows the HTCondor of Debian 13.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .podman import PREFIX, LabError, podman

HTCONDOR = os.environ.get("POOLNET_LAB_HTCONDOR", "").strip() or "23"
_STABLE, _NEXT_RELEASE = "trixie", "forky"
RELEASE = os.environ.get("POOLNET_LAB_RELEASE", "").strip() or _STABLE
_PACKAGES = (
    "dbus,firewalld,iproute2,iptables,libfaketime,netcat-openbsd,nftables,"
    "openssh-server,procps,python3,sudo,systemd,systemd-sysv,ufw"
)
# netavark writes podman's rules.
_OWN_PACKAGES = {_STABLE: "condor", "bookworm": "netavark,patchelf", "bullseye": "ipset,patchelf"}
_SETUP = (
    "systemctl mask getty.target apt-daily.timer apt-daily-upgrade.timer systemd-logind",
    "useradd --create-home --password '*' operator1",
    "useradd --create-home submitter",
    "echo 'operator1 ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/operator1",
    # Debian's base images leave the standard library uncompiled, which slows every module run.
    "python3 -m compileall -q /usr/lib/python3*/ > /dev/null || true",
)
_LEND = Path(__file__).with_name("lend-htcondor").read_text()
_OFFLINE = ("run", "--network=none", "--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096")
_INSTALL = "DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /mnt/*.deb"
_UPGRADE = (
    f"{_INSTALL} && systemctl disable condor && condor_version"
    f" | grep 'CondorVersion: {HTCONDOR}[.]'"
)


def _recipe(release: str) -> tuple[str, ...]:
    disable = f"systemctl disable {'condor ' * (release == _STABLE)}firewalld ufw"
    return (
        "--variant=minbase",
        f"--include={_OWN_PACKAGES[release]},{_PACKAGES}",
        *(f'--customize-hook=chroot "$1" sh -c "{step}"' for step in (disable, *_SETUP)),
        release,
    )


def _named_after(recipe: tuple[str, ...]) -> str:
    return f"localhost/poolnet-lab:{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"


_BASE = _named_after(_recipe(_STABLE))
if RELEASE != _STABLE:
    IMAGE = _named_after((*_recipe(RELEASE), _BASE, _LEND))
else:
    IMAGE = _BASE if HTCONDOR == "23" else f"{_BASE}-htcondor-{HTCONDOR}"


def build() -> None:
    """Build the image, unless this recipe has been built before."""
    if HTCONDOR not in ({"23", "25"} if RELEASE == _STABLE else {"23"}):
        raise LabError(f"POOLNET_LAB_HTCONDOR is {HTCONDOR!r}; it must be 23, or 25 on {_STABLE}")
    _bootstrap(_STABLE)
    if podman("images", "--quiet", IMAGE):
        return
    if RELEASE == _STABLE:
        _upgrade_htcondor()
    else:
        _derive(_bootstrap(RELEASE), f"--mount=type=image,source={_BASE},target=/mnt", _LEND)


def _bootstrap(release: str) -> str:
    name = _named_after(_recipe(release))
    if not podman("images", "--quiet", name):
        print(f"Building the image of {release}, once. This takes a few minutes.", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            archive = str(Path(folder, "node.tar"))
            _run("mmdebstrap", *_recipe(release), archive)
            podman("import", "--quiet", archive, name)
    return name


def _derive(source: str, mount: str, script: str, name: str = IMAGE) -> None:
    builder = f"{PREFIX}-builder"
    podman(*_OFFLINE, "--replace", f"--name={builder}", mount, source, "sh", "-c", script)
    podman("commit", "--quiet", builder, name)
    podman("rm", builder)


def _upgrade_htcondor() -> None:
    print(f"Building the node image with HTCondor {HTCONDOR}, once.", flush=True)
    with _downloaded(_NEXT_RELEASE, "condor") as mount:
        _derive(_BASE, mount, _UPGRADE)


def for_the_cloud() -> str:
    """The name of a node's image with cloud-init and ansible-core."""
    return _with_packages("cloud", _INSTALL, "cloud-init", "ansible-core")


def for_a_controller() -> str:
    """The name of a node's image with ansible-core."""
    return _with_packages("controller", _INSTALL, "ansible-core")


def for_kerberos() -> str:
    """The name of a node's image with Kerberos's tools, and a KDC that is switched off."""
    script = f"{_INSTALL} && systemctl disable krb5-kdc krb5-admin-server"
    return _with_packages("kerberos", script, "krb5-kdc", "krb5-admin-server", "krb5-user")


def _with_packages(purpose: str, script: str, *packages: str) -> str:
    _bootstrap(_STABLE)
    name = f"{_BASE}-{purpose}"
    if not podman("images", "--quiet", name):
        with _downloaded(_STABLE, *packages) as mount:
            _derive(_BASE, mount, script, name)
    return name


@contextlib.contextmanager
def _downloaded(release: str, *packages: str) -> Iterator[str]:
    """This machine's apt fetches and verifies the packages, for the container has no network."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("lists/partial", "archives/partial", "parts"):
            Path(folder, name).mkdir(parents=True)
        # A package must match the image's libraries, which have had their security updates.
        reader = ("cat",) if release == _STABLE else ("head", "-1")
        source = podman(*_OFFLINE, "--rm", _BASE, *reader, "/etc/apt/sources.list")
        status = podman(*_OFFLINE, "--rm", _BASE, "cat", "/var/lib/dpkg/status")
        Path(folder, "sources.list").write_text(source.replace(_STABLE, release) + "\n")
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
        _run(*apt, "install", "--download-only", "--no-install-recommends", *packages)
        yield f"--volume={folder}/archives:/mnt:ro"


def _run(*command: str) -> None:
    if subprocess.run(command, check=False).returncode:
        raise LabError(f"{command[0]} could not build the node image; its output is above")
