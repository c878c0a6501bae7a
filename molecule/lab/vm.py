"""A virtual machine that is a whole pool, with its own kernel and SELinux enforcing.

Its only link is a tap in a network namespace that has no other, so nothing leaves the host.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from .podman import LabError, wait_for
from .pool import INVENTORY, STATE

NAME, ADDRESS, NEIGHBOUR = "vm", "10.78.0.2", "10.78.0.1"
_NAMESPACE = "poolnet-vm"
_INSIDE = ("ip", "netns", "exec", _NAMESPACE)
_PACKAGES = (
    "auditd,condor,dbus,iproute2,iptables,kmod,libpam-systemd,linux-image-cloud-amd64,"
    "netcat-openbsd,nftables,openssh-server,policycoreutils,procps,python3,selinux-policy-default,"
    "selinux-utils,systemd,systemd-sysv,tiny-initramfs,udev"
)
# HTCondor's RPM makes its domains permissive. Debian ships their module turned off.
_SETUP = f"""
echo {NAME}.pool.test > /etc/hostname
printf '127.0.0.1 localhost\\n{ADDRESS} {NAME}.pool.test\\n' > /etc/hosts
printf '[Match]\\nType=ether\\n[Network]\\nAddress={ADDRESS}/24\\n' > /etc/systemd/network/a.network
systemctl enable systemd-networkd
systemctl disable condor
systemctl mask getty.target apt-daily.timer apt-daily-upgrade.timer
useradd --create-home submitter
python3 -m compileall -q /usr/lib/python3*/ > /dev/null || true
for each in master collector negotiator procd schedd startd; do
    echo "(typepermissive condor_${{each}}_t)"
done > /root/htcondor.cil
semodule -n -e condor -i /root/htcondor.cil
install -D -m 600 /root/key.pub /root/.ssh/authorized_keys
"""
_LABEL = "setfiles -F -e /proc -e /sys -e /dev /etc/selinux/default/contexts/files/file_contexts /"
_IMAGE = Path(
    os.environ["POOLNET_TOOLS"],
    f"vm-{hashlib.sha256((_PACKAGES + _SETUP).encode()).hexdigest()[:12]}",
)
_SSH = (
    *("-o", f"ProxyCommand={' '.join(_INSIDE)} nc %h %p", "-o", "StrictHostKeyChecking=no"),
    *("-o", "UserKnownHostsFile=/dev/null", "-o", "LogLevel=ERROR", "-i", str(_IMAGE / "key")),
)
_CONDOR = f"""
cat > /etc/condor/config.d/10-lab.config <<END
CONDOR_HOST = {NAME}.pool.test
use role:get_htcondor_central_manager
use role:get_htcondor_execute
use role:get_htcondor_submit
BASE_CGROUP =
# The tests would wait a minute for each match.
NEGOTIATOR_INTERVAL = 10
NUM_CPUS = 4
RUNBENCHMARKS = False
END
umask 077
mkdir -p /etc/condor/passwords.d /etc/condor/tokens.d
head -c 32 /dev/urandom | base64 > /etc/condor/passwords.d/POOL
condor_token_create -identity condor@{NAME}.pool.test > /etc/condor/tokens.d/pool
restorecon -R /etc/condor
systemctl enable --now condor
"""
_BOOT_SECONDS = 600


def up() -> None:
    _build()
    down()
    STATE.mkdir(parents=True)
    _run("cp", "--sparse=always", str(_IMAGE / "disk"), str(STATE / "disk"))
    _run("ip", "netns", "add", _NAMESPACE)
    for step in (
        "tuntap add tap mode tap",
        f"address add {NEIGHBOUR}/24 dev tap",
        "link set tap up",
    ):
        _run(*_INSIDE, "ip", *step.split())
    groups = "".join(f"[{kind}]\n{NAME}\n" for kind in ("central_manager", "submit", "worker"))
    INVENTORY.write_text(
        f"{groups}[all:vars]\nansible_host={ADDRESS}\nansible_user=root\nansible_timeout=120\n"
        f"ansible_python_interpreter=/usr/bin/python3\nansible_ssh_common_args={shlex.join(_SSH)}\n"
    )
    _power_on()
    shell(_CONDOR)
    wait_until_formed()


def down() -> None:
    _power_off()
    subprocess.run(["ip", "netns", "delete", _NAMESPACE], capture_output=True, check=False)
    shutil.rmtree(STATE, ignore_errors=True)


def reboot() -> None:
    before = _boot_id()
    shell("systemctl reboot", check=False)
    wait_for("the reboot", lambda: _boot_id() not in {before, ""}, _BOOT_SECONDS)
    wait_until_formed()


def cut_power() -> None:
    _power_off()
    _power_on()
    wait_until_formed()


def shell(script: str, *, check: bool = True) -> str:
    command = ["ssh", *_SSH, "-o", "ConnectTimeout=60", f"root@{ADDRESS}", "sh -e"]
    done = subprocess.run(command, input=script, capture_output=True, text=True, check=False)
    if check and done.returncode:
        raise LabError(f"{script} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def admits_its_neighbour(port: int) -> bool:
    call = [*_INSIDE, "nc", "-z", "-w", "10", ADDRESS, str(port)]
    return subprocess.run(call, capture_output=True, check=False).returncode == 0


def wait_until_formed() -> None:
    query = "condor_status -af Machine | grep -q . && condor_status -schedd -af Machine"
    wait_for("the pool to form", lambda: shell(query, check=False), _BOOT_SECONDS)


def _boot_id() -> str:
    return shell("cat /proc/sys/kernel/random/boot_id", check=False)


def _power_on() -> None:
    # -icount keeps a slow host from tripping the guest's timers. NVMe is built into that kernel.
    options = (
        "-accel tcg -cpu Westmere -icount shift=0 -m 2048 -display none -daemonize -nodefaults"
        " -device nvme,drive=disk,serial=0 -device virtio-rng-pci -device virtio-net-pci,netdev=tap"
        " -netdev tap,id=tap,ifname=tap,script=no,downscript=no"
    )
    kernel = "root=/dev/nvme0n1 rootwait rw console=ttyS0 security=selinux enforcing=1"
    _run(
        *(*_INSIDE, "qemu-system-x86_64", *options.split()),
        *("-kernel", str(_IMAGE / "kernel"), "-append", kernel),
        *("-drive", f"file={STATE / 'disk'},format=raw,if=none,id=disk"),
        *("-pidfile", str(STATE / "pid"), "-serial", f"file:{STATE / 'console'}"),
    )
    wait_for("the boot", _boot_id, _BOOT_SECONDS)


def _power_off() -> None:
    with contextlib.suppress(FileNotFoundError):
        process = Path("/proc", (STATE / "pid").read_text().strip())
        if str(STATE / "disk") in (process / "cmdline").read_text():
            os.kill(int(process.name), signal.SIGKILL)
            wait_for("the machine to end", lambda: not (process / "cmdline").read_text())


def _build() -> None:
    if (_IMAGE / "disk").exists():
        return
    shutil.rmtree(_IMAGE, ignore_errors=True)
    _IMAGE.mkdir()
    _run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(_IMAGE / "key"))
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "root")
        _run(
            *("mmdebstrap", "--variant=minbase", f"--include={_PACKAGES}"),
            f"--customize-hook=copy-in {_IMAGE / 'key.pub'} /root",
            f'--customize-hook=chroot "$1" sh -ec {shlex.quote(_SETUP)}',
            *("trixie", str(root)),
        )
        _run("chroot", str(root), *_LABEL.split())
        shutil.copy(next(root.glob("boot/vmlinuz-*")), _IMAGE / "kernel")
        _run("mke2fs", "-q", "-t", "ext4", "-d", str(root), str(_IMAGE / "new"), "4G")
    (_IMAGE / "new").rename(_IMAGE / "disk")


def _run(*command: str) -> None:
    subprocess.run(command, check=True)
