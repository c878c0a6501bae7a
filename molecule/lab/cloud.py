"""Cloud workers: nobody can log in to them, and the real cloud-init runs the manual's example."""

from __future__ import annotations

from pathlib import Path

from . import image, pool
from .playbooks import PROJECT
from .podman import LabError, container, podman, shell, wait_for, write
from .pool import NODES, Node

NETWORKS = "10.77.0.32/27, fd77::40/122"
_SEED = "/var/lib/cloud/seed/nocloud"
_WAIT_FOR_THE_SEED = "until [ -e /seeded ]; do sleep 0.2; done; "
# What the image of a real site would have, and what makes the lab quick.
_LAB_SETTINGS = "BASE_CGROUP =\nNUM_CPUS = 4\nUPDATE_INTERVAL = 10\nRUNBENCHMARKS = False\n"


def worker(number: int) -> Node:
    return Node(f"cloud{number}", 40 + number, "worker", "execute")


def launch(node: Node, tarball: Path) -> None:
    servers = [NODES["cm"], NODES["submit1"]]
    pool.start(node, [*servers, node], image.for_the_cloud(), _WAIT_FOR_THE_SEED + pool.BOOT)
    levels = " ".join(f"-authz {each}" for each in ("READ", "ADVERTISE_STARTD", "ADVERTISE_MASTER"))
    changes = {
        "cm.example.org": "cm.pool.test",
        "submit.example.org": "submit1.pool.test",
        "THE-TOKEN": shell("cm", f"condor_token_create -identity condor@cm.pool.test {levels}"),
    }
    user_data = (PROJECT / "docs/examples/cloud-init.yml").read_text()
    for theirs, ours in changes.items():
        user_data = user_data.replace(theirs, ours)
    podman("cp", str(tarball), f"{container(node.name)}:/opt/poolnet-htcondor.tar.gz")
    files = {
        f"{_SEED}/user-data": user_data,
        f"{_SEED}/meta-data": f"instance-id: {node.name}\n",
        # Only the seed: no metadata service is looked for.
        "/etc/cloud/cloud.cfg.d/99-lab.cfg": "datasource_list: [NoCloud, None]\n"
        "network: {config: disabled}\npreserve_hostname: true\n"
        "growpart: {mode: 'off'}\nresize_rootfs: false\n",
        "/etc/condor/config.d/20-lab.config": _LAB_SETTINGS,
    }
    for path, text in files.items():
        write(node.name, path, text)
    shell(node.name, "systemctl mask ssh ssh.socket 2> /dev/null; touch /seeded")


def wait_until_joined(node: Node) -> None:
    done = "/var/lib/cloud/instance/boot-finished"
    wait_for("cloud-init", lambda: shell(node.name, f"cat {done}", check=False), 400)
    output = shell(node.name, "cat /var/log/cloud-init-output.log")
    if "failed=0" not in output or "site.yml: 1 host (1 changed)" not in output:
        raise LabError(f"the first boot failed:\n{output}")
    listed = "condor_status -constraint 'PoolnetStatus == \"healthy\"' -af Machine"
    wait_for(f"{node.name} to report", lambda: node.hostname in shell("cm", listed))


def terminate(node: Node) -> None:
    """As a cloud does: no packet answers afterwards."""
    shell(node.name, "ip link set eth0 down")
    podman("rm", "--force", "--time", "0", container(node.name))
