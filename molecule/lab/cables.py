"""Nodes that start with no network, and cables that join two of them.

Such a pool has no interface on the machine itself, so no route or address can lead out of it.
"""

from __future__ import annotations

import subprocess

from . import image
from .podman import PREFIX, container, podman, shell
from .pool import BOOT, wait_for_boot


def start_unplugged(name: str, hostname: str, source: str = image.IMAGE, boot: str = BOOT) -> None:
    podman(
        *("run", "--detach", f"--name={container(name)}", f"--label={PREFIX}"),
        *(f"--hostname={hostname}", "--network=none", "--no-hosts"),
        *("--ulimit=nofile=16384:16384", "--ulimit=nproc=4096:4096"),
        *("--systemd=always", "--cap-add=NET_ADMIN,NET_RAW,SYS_ADMIN,SYS_PTRACE,AUDIT_WRITE"),
        *(source, "sh", "-c", boot),
    )
    wait_for_boot(name)
    # The image may name the resolver of the machine that built it.
    shell(name, "echo nameserver 127.0.0.1 > /etc/resolv.conf")
    shell(name, "sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf")


def lay_cable(node: str, other: str, port: str) -> None:
    """From the node's eth0 to an interface of the other, which gets the name `port`."""
    ends = f"{port} netns {first_process(other)} type veth peer name eth0 netns"
    subprocess.run(["ip", "link", "add", *ends.split(), first_process(node)], check=True)


def first_process(name: str) -> str:
    return podman("inspect", "--format={{.State.Pid}}", container(name))
