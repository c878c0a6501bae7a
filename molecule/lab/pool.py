"""Start and stop the lab's network and nodes."""

from __future__ import annotations

import hashlib
import json
import resource
import secrets
import shutil
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from . import image, short_jobs
from .podman import NAME, PREFIX, container, inside, podman, shell, wait_for, write

STATE = Path(__file__).resolve().parents[2] / ".lab" / NAME
INVENTORY = STATE / "hosts.ini"
SLOTS_PER_WORKER = 25
_SSH_SOCKETS = f"/run/{PREFIX}"  # short, as a socket's path must be
_NETWORKS = Path("/etc/containers/networks")
_PUBLIC = f"{PREFIX}.public"  # It is as internal as the first network, whatever it stands for.


@dataclass(frozen=True)
class Node:
    name: str
    number: int
    group: str = ""
    condor_role: str = ""

    @property
    def hostname(self) -> str:
        return f"{self.name}.pool.test"

    @property
    def ipv4(self) -> str:
        return f"10.77.0.{self.number}"

    @property
    def ipv6(self) -> str:
        return f"fd77::{self.number}"

    @property
    def public(self) -> str:
        """Its address on the second network, if its layout gives it one."""
        return f"10.78.0.{self.number}"


POOL = (
    Node("cm", 10, "central_manager", "central_manager"),
    Node("submit1", 11, "submit", "submit"),
    Node("worker1", 21, "worker", "execute"),
    Node("worker2", 22, "worker", "execute"),
)
# SSH enters the lab here, because the host has no address on its network. It is no pool member,
# so it also plays the outsider.
GATE = Node("gate", 99)
NODES = {node.name: node for node in (*POOL, GATE)}

# Only the container's own network keys become writable; the rest of /proc/sys is the host's.
BOOT = (
    "mount --bind /proc/sys/net /proc/sys/net && mount -o remount,bind,rw /proc/sys/net"
    " && exec /sbin/init"
)
_CONDOR_CONFIG = """\
CONDOR_HOST = cm.pool.test
{role}
BASE_CGROUP =
# At the defaults a test waits a minute for each match, and five for a change to show in an ad.
# They hide what only slow ads bring out, which is left to the campaign and two-managers.
NEGOTIATOR_INTERVAL = 3
NEGOTIATOR_MIN_INTERVAL = 1
NEGOTIATOR_CYCLE_DELAY = 1
SCHEDD_INTERVAL = 5
SCHEDD_MIN_INTERVAL = 1
UPDATE_INTERVAL = 10
MASTER_UPDATE_INTERVAL = 10
NEGOTIATOR_UPDATE_INTERVAL = 10
NUM_CPUS = {slots}
RUNBENCHMARKS = False
# With the three plugins in Python, each reconfig blocks a startd for a second of CPU.
FILETRANSFER_PLUGINS = $(LIBEXEC)/curl_plugin
# For the short jobs: so many at once on a worker, each with a new shadow, and all in one log.
MACHINE_RESOURCE_ShortSlots = 10
SHADOW_WORKLIFE = 0
MAX_SCHEDD_LOG = 1000000000
# A claim that grows too old between two jobs fails the second one's start, with stock too.
CLAIM_WORKLIFE = 86400
"""
# The roles named get_htcondor bring token security with them, and these bring none.
_PLAIN_ROLES = {"central_manager": "CentralManager", "submit": "Submit", "execute": "Execute"}
HOST_BASED = """\
use security:host_based
ALLOW_WRITE = *.pool.test
ALLOW_DAEMON = *.pool.test
UID_DOMAIN = $(FULL_HOSTNAME)
"""


@dataclass(frozen=True)
class Layout:
    """How a site's pool differs from the plain one."""

    more_nodes: Sequence[Node] = ()
    settings: Mapping[str, str] = field(default_factory=dict)  # by group, or for "all"
    security: str = ""  # the settings of a pool that has no tokens
    node_image: str = image.IMAGE
    before_condor: Callable[[Node], None] = lambda _node: None
    has_ipv4: bool = True
    public_nodes: Collection[str] = ()  # They have a second interface, and meet each other there.

    def addresses(self, node: Node) -> list[str]:
        """Those on the network that every node has."""
        return [node.ipv4, node.ipv6] if self.has_ipv4 else [node.ipv6]

    def resolved_by(self, node: Node, peer: Node) -> list[str]:
        are_public = {node.name, peer.name}.issubset(self.public_nodes)
        return [peer.public] if are_public else self.addresses(peer)


def up(size: int = len(POOL), layout: Layout | None = None) -> None:
    """Start a fresh pool on the stock daemon, and write its inventory."""
    layout = layout or Layout()
    more = range(3, 3 + size - len(POOL))
    pool = (*POOL, *(Node(f"worker{each}", 20 + each, "worker", "execute") for each in more))
    pool += tuple(layout.more_nodes)
    image.build()
    new_network(layout)
    for node in (*pool, GATE):
        start(node, (*pool, GATE), layout.node_image, layout=layout)
    password = secrets.token_hex(32)
    with ThreadPoolExecutor() as threads:
        join(pool[0], password, layout)
        list(threads.map(lambda node: join(node, password, layout), pool[1:]))
    INVENTORY.write_text(inventory_of(pool, layout))
    shell("submit1", f"useradd --create-home {short_jobs.USER}")
    wait_until_formed(pool)


def new_lab() -> None:
    """Ends this lab's last pool, and makes the next one's SSH key."""
    down()
    STATE.mkdir(parents=True)
    keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(STATE / "key")]
    subprocess.run(keygen, check=True)


def new_network(layout: Layout | None = None) -> None:
    layout = layout or Layout()
    new_lab()
    _define_network(PREFIX, ["10.77.0.0/24", "fd77::/64"] if layout.has_ipv4 else ["fd77::/64"])
    if layout.public_nodes:
        _define_network(_PUBLIC, ["10.78.0.0/24"])


def _define_network(name: str, subnets: list[str]) -> None:
    # `podman network create` refuses a subnet that another lab has. The host has no address in
    # either, so they cannot clash.
    digest = hashlib.sha256(name.encode()).hexdigest()
    network = {
        "name": name,
        "id": digest,
        "driver": "bridge",
        "network_interface": f"poolnet{digest[:8]}",
        "subnets": [{"subnet": each} for each in subnets],
        "ipv6_enabled": any(":" in each for each in subnets),
        "internal": True,
        "dns_enabled": False,
        "ipam_options": {"driver": "host-local"},
    }
    _NETWORKS.mkdir(parents=True, exist_ok=True)
    (_NETWORKS / f"{name}.json").write_text(json.dumps(network))


def down() -> None:
    if names := podman("ps", "--all", "--quiet", "--filter", f"label={PREFIX}").split():
        podman("rm", "--force", "--time", "0", *names)
    for network in (PREFIX, _PUBLIC):
        podman("network", "rm", network, check=False)
    for folder in (STATE, _SSH_SOCKETS):
        shutil.rmtree(folder, ignore_errors=True)


def reboot(name: str) -> None:
    """Restart a node's container: its firewall rules and network keys are lost, as in a reboot."""
    podman("stop", "--time", "30", container(name))
    podman("start", container(name))
    wait_for_boot(name)


def can_connect(source: str, address: str, port: int = 9618) -> bool:
    return shell(source, f"nc -z -w 1 {address} {port} && echo open", check=False) == "open"


def wait_until_formed(pool: Sequence[Node] = POOL) -> None:
    def formed() -> bool:
        query = "condor_status -af Machine; condor_status -schedd -af Machine"
        listed = set(shell("cm", query, check=False).split())
        return listed == {node.hostname for node in pool if node.group != "central_manager"}

    wait_for("the pool to form", formed)


def start(
    node: Node,
    peers: Sequence[Node],
    source: str = image.IMAGE,
    boot: str = BOOT,
    layout: Layout | None = None,
) -> None:
    layout = layout or Layout()
    descriptors = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 524288)
    hosts = [
        f"--add-host={peer.hostname}:{address}"
        for peer in peers
        for address in layout.resolved_by(node, peer)
    ]
    own = "".join(f"ip={address}," for address in layout.addresses(node))
    networks = [f"--network={PREFIX}:{own}mac=02:77:00:00:00:{node.number},interface_name=eth0"]
    if node.name in layout.public_nodes:
        networks.append(f"--network={_PUBLIC}:ip={node.public},interface_name=eth1")
    podman(
        *("run", "--detach", f"--name={container(node.name)}", f"--label={PREFIX}"),
        *(f"--hostname={node.hostname}", "--dns=none", *hosts, *networks),
        *(f"--ulimit=nofile={descriptors}:{descriptors}", "--ulimit=nproc=4096:4096"),
        *("--systemd=always", "--cap-add=NET_ADMIN,NET_RAW,SYS_ADMIN,SYS_PTRACE,AUDIT_WRITE"),
        *(source, "sh", "-c", boot),
    )


def wait_for_boot(name: str) -> None:
    def booted() -> bool:
        return shell(name, "systemctl is-system-running", check=False) in {"running", "degraded"}

    wait_for(f"{name} to boot", booted)
    wait_for("its IPv6 address", lambda: not shell(name, "ip -6 address show tentative"))


def join(node: Node, password: str, layout: Layout | None = None) -> None:
    layout = layout or Layout()
    wait_for_boot(node.name)
    admit_operator(node)
    role = f"use role:get_htcondor_{node.condor_role}"
    if layout.security:
        shell(node.name, "rm /etc/condor/config.d/00-*")
        role = f"use role:{_PLAIN_ROLES[node.condor_role]}\n{layout.security}"
    settings = _CONDOR_CONFIG.format(role=role, slots=SLOTS_PER_WORKER)
    settings += "".join(f"{layout.settings.get(name, '')}\n" for name in ("all", node.group))
    write(node.name, "/etc/condor/config.d/10-lab.config", settings)
    if not layout.security:
        write(node.name, "/etc/condor/passwords.d/POOL", password, "600")
        token = shell(node.name, "condor_token_create -identity condor@cm.pool.test")
        write(node.name, "/etc/condor/tokens.d/pool", token + "\n", "600")
    layout.before_condor(node)
    shell(node.name, "systemctl enable --now condor")


def admit_operator(node: Node) -> None:
    write(node.name, "/home/operator1/.ssh/authorized_keys", (STATE / "key.pub").read_text())
    keeper = Path(__file__).with_name("keep_bytecode.py").read_text()
    write(node.name, "/usr/lib/python3/dist-packages/usercustomize.py", keeper)


def inventory_of(pool: Sequence[Node], layout: Layout | None = None) -> str:
    layout = layout or Layout()

    def line(node: Node) -> str:
        own = layout.addresses(node) + ([node.public] if node.name in layout.public_nodes else [])
        return f"{node.name} ansible_host={own[0]} poolnet_addresses={','.join(own)}"

    lines = []
    for group in dict.fromkeys(node.group for node in pool):
        lines.append(f"[{group}]")
        lines += [line(node) for node in pool if node.group == group]
    lines += ["[all:vars]", *(f"{name}={value}" for name, value in connection().items())]
    return "\n".join(lines) + "\n"


def connection() -> dict[str, str]:
    """The variables with which Ansible logs in to a node, through the gate."""
    proxy = f"{' '.join(inside(GATE.name))} nc %h %p"
    ssh = f'-o "ProxyCommand={proxy}" -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null'
    return {
        "ansible_user": "operator1",
        "ansible_python_interpreter": "/usr/bin/python3",
        "ansible_ssh_private_key_file": str(STATE / "key"),
        "ansible_control_path_dir": _SSH_SOCKETS,
        "ansible_ssh_common_args": f"{ssh} -o LogLevel=ERROR",
    }
