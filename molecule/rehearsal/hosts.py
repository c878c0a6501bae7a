"""The hosts of the rehearsal. They take their names from the site's central managers."""

from __future__ import annotations

import base64
import io
import ipaddress
import re
import tarfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lab import image
from lab.cables import lay_cable, start_unplugged
from lab.podman import LabError, shell
from lab.pool import BOOT, Node

from .folder import Files

MOST_MANAGERS = 3
SUBMIT, WORKERS = "submit1", ("worker1", "worker2")
# A site's files can run commands as root, which must not be able to leave its namespaces.
_BOOT = BOOT.replace("exec ", "exec setpriv --bounding-set=-sys_admin ")
_HOST_NAME = re.compile(r"[a-z0-9]([a-z0-9_.-]{0,62})")


@dataclass(frozen=True)
class Host(Node):
    full_name: str = ""
    stands_for: str = ""  # a central manager, as the site's workers name it

    @property
    def hostname(self) -> str:
        return self.full_name

    @property
    def names(self) -> list[str]:
        return [self.full_name, self.full_name.partition(".")[0]]


# It is also the switch. Ansible runs there, because a variable can call a lookup.
CONTROLLER = Host("controller", 99, full_name="controller.lab.test")


def entries_of(value: str) -> list[str]:
    return re.findall(r"[^\s,]+", value)


def host_in(entry: str) -> str:
    """Of `cm`, `cm:9618?sock=collector` or `<[::1]:9618>`."""
    address = entry.lstrip("<").partition("?")[0].rstrip(">").lower()
    if address.startswith("["):
        return address[1:].partition("]")[0]
    return address if address.count(":") > 1 else address.partition(":")[0]


def is_address(text: str) -> bool:
    try:
        ipaddress.ip_network(text, strict=False)
    except ValueError:
        return False
    return True


def hosts_for(collector_host: str) -> list[Host]:
    """From a worker's COLLECTOR_HOST."""
    managers = list(dict.fromkeys(map(host_in, entries_of(collector_host))))
    names = [each for each in managers if not is_address(each)]
    if not 0 < len(managers) <= MOST_MANAGERS or not all(map(_HOST_NAME.fullmatch, names)):
        raise LabError(
            f"worker: COLLECTOR_HOST is {collector_host!r}. Set it, or CONDOR_HOST, to the names"
            f" or addresses of 1 to {MOST_MANAGERS} central managers."
        )
    domain = next((each.partition(".")[2] for each in names if "." in each), "site.test")
    hosts = []
    for number, given in enumerate(managers, 1):
        name = given if given in names and given != "localhost" else f"lab-manager{number}"
        name = name if "." in name else f"{name}.{domain}"
        hosts.append(Host(f"manager{number}", number, "central_manager", "", name, given))
    hosts.append(Host(SUBMIT, 11, "submit", full_name=f"lab-{SUBMIT}.{domain}"))
    for number, name in enumerate(WORKERS, 21):
        hosts.append(Host(name, number, "worker", full_name=f"lab-{name}.{domain}"))
    return hosts


def start(host: Host, source: str = image.IMAGE) -> None:
    start_unplugged(host.name, host.hostname, source, _BOOT)


def connect(hosts: Sequence[Host]) -> None:
    shell(CONTROLLER.name, "ip link add eth0 up type bridge")
    for host in hosts:
        lay_cable(host.name, CONTROLLER.name, host.name)
        shell(CONTROLLER.name, f"ip link set {host.name} up master eth0")
    for host in (*hosts, CONTROLLER):
        shell(host.name, "cat > /etc/hosts", stdin=_hosts_file((*hosts, CONTROLLER)))
        shell(
            host.name,
            f"ip link set eth0 up; ip address add {host.ipv4}/24 dev eth0\n"
            f"ip address add {host.ipv6}/64 dev eth0 nodad",
        )


def _hosts_file(hosts: Iterable[Host]) -> str:
    lines = [f"{ip} {' '.join(each.names)}\n" for each in hosts for ip in (each.ipv4, each.ipv6)]
    return "".join(["127.0.0.1 localhost\n", *lines])


def put_files(node: str, folder: str, files: Files) -> None:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, file in files.items():
            entry = tarfile.TarInfo(str(path))
            entry.size, entry.mode = len(file.content), 0o755 if file.is_program else 0o644
            archive.addfile(entry, io.BytesIO(file.content))
    unpack = f"mkdir -p {folder}; base64 -d | tar -xmC {folder}"
    shell(node, unpack, stdin=base64.b64encode(packed.getvalue()).decode())
