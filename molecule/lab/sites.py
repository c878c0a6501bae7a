"""A site as it is found: its HTCondor was set up and started before we came, and is busy."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from . import image, short_jobs
from .nodes import wait_until_ready
from .podman import LabError, container, podman, shell, wait_for, write
from .pool import wait_until_formed

SETTINGS = "/etc/condor/config.d/60-site.conf"
OUR_DROP_IN = "/etc/condor/config.d/90-poolnet-shared-port.config"


@contextlib.contextmanager
def started_with(
    nodes: Iterable[str], settings: str = "", setup: str = ":", teardown: str = ":"
) -> Iterator[None]:
    """The pool must be idle. `setup` and `teardown` run while HTCondor is stopped."""
    nodes = list(nodes)
    try:
        for node in nodes:
            write(node, SETTINGS, settings + "\n")
        _restart(nodes, setup)
        yield
    finally:
        _restart(nodes, f"rm -f {SETTINGS}; {teardown}")


@contextlib.contextmanager
def busy() -> Iterator[None]:
    """Short jobs stream through both workers, from before the block until after it, unharmed."""
    short_jobs.start()
    try:
        yield
        if harm := short_jobs.account().harm:
            raise LabError(f"short jobs were harmed: {harm}")
    finally:
        short_jobs.stop()


@contextlib.contextmanager
def edited(node: str, settings: str) -> Iterator[None]:
    """Someone has saved a file, and has sent no reconfig."""
    write(node, SETTINGS, settings + "\n")
    try:
        yield
    finally:
        shell(node, f"mv {SETTINGS} /root/site.conf")


def upgrade_packages(node: str) -> None:
    """To HTCondor 25. Its daemons are not restarted, as an RPM leaves them."""
    write(node, "/usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n", "755")
    with image._downloaded(image._NEXT_RELEASE, "condor") as mount:  # noqa: SLF001
        podman("cp", f"{mount.partition('=')[2].partition(':')[0]}/.", f"{container(node)}:/mnt")
    shell(node, image._INSTALL)  # noqa: SLF001


def running_value(node: str, daemon: str, name: str) -> str:
    address = f"$(head -1 $(condor_config_val {daemon}_ADDRESS_FILE))"
    return shell(node, f'condor_config_val -address "{address}" {name}', check=False)


def reconfigs(node: str) -> int:
    return shell(node, "cat /var/log/condor/MasterLog").count("Got SIGHUP")


def _restart(nodes: list[str], script: str) -> None:
    for node in nodes:
        shell(node, "systemctl stop condor")
    for node in nodes:
        shell(
            node,
            f"{script}\nsystemctl daemon-reload; systemctl reset-failed; systemctl start condor",
        )
    for node in nodes:
        if script == ":" or script.startswith("rm "):
            wait_until_ready(node)
    wait_until_formed()
    wait_for("the schedd", lambda: shell("submit1", "condor_q -totals", check=False))
