"""Starts the pool on stock HTCondor, with every timer at its default."""

from __future__ import annotations

import secrets
from concurrent.futures import ThreadPoolExecutor

from lab import image
from lab.cables import start_unplugged
from lab.podman import PREFIX, inside, shell, wait_for, write
from lab.pool import INVENTORY, STATE, Node, admit_operator, new_lab

from ..draw.work import KILOBYTES, USERS
from ..plan import DOMAIN, Host, Pool
from . import network

FOLDERS = {"log": "/var/log/condor", "execute": "/var/lib/condor/execute"}
WEB_SERVER = "systemd-run --quiet --collect --unit=web python3 -m http.server 80 -d /srv"
_GROUPS = {"manager": "central_manager", "submit": "submit", "worker": "worker"}
_ROLES = {"manager": "central_manager", "submit": "submit", "worker": "execute"}
_CONFIG = f"""\
CONDOR_HOST = {{managers}}
use role:get_htcondor_{{role}}
TRUST_DOMAIN = {DOMAIN}
BASE_CGROUP =
NUM_CPUS = 3
RUNBENCHMARKS = False
# Each starter would start three Pythons to ask the other plugins what they can do.
FILETRANSFER_PLUGINS = $(LIBEXEC)/curl_plugin
"""


def up(pool: Pool) -> None:
    image.build()
    new_lab()
    start_unplugged(network.ROUTER, f"{network.ROUTER}.{DOMAIN}")
    network.build_router(pool)
    password = secrets.token_hex(32)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda host: _boot(host, pool), pool.hosts))
        for hosts in (pool.having("manager"), pool.having("submit", "worker")):
            list(threads.map(lambda host: _join(host, pool, password), hosts))
    shell(pool.service.name, f"head -c 200K /dev/urandom > /srv/data; {WEB_SERVER}")
    INVENTORY.write_text(_inventory(pool))
    wait_for("the pool to form", lambda: _is_formed(pool), 900)


def hosts_file(hosts: tuple[Host, ...]) -> str:
    lines = (f"{host.address} {host.hostname} {host.name}\n" for host in hosts)
    return "127.0.0.1 localhost\n" + "".join(lines)


def _boot(host: Host, pool: Pool) -> None:
    start_unplugged(host.name, host.hostname)
    shell(host.name, "cat > /etc/hosts", stdin=hosts_file(pool.hosts))
    network.plug_in(host)


def _join(host: Host, pool: Pool, password: str) -> None:
    admit_operator(Node(host.name, host.number))
    write(host.name, "/etc/condor/config.d/10-lab.config", _settings(host, pool))
    write(host.name, "/etc/condor/passwords.d/POOL", password, "600")
    token = shell(host.name, f"condor_token_create -identity condor@{DOMAIN}")
    write(host.name, "/etc/condor/tokens.d/pool", token + "\n", "600")
    for folder in FOLDERS.values():  # Each is a small disk of its own, which a fault can fill.
        mount = f"mount -t tmpfs -o size=96m,mode=755,uid=$(id -u condor) disk {folder}"
        shell(host.name, f"mkdir -p {folder}; {mount}")
    for user in USERS if host.role == "submit" else ():
        shell(host.name, f"useradd --create-home {user}")
        inputs = (f"head -c {size}K /dev/urandom > ~/input{size}" for size in KILOBYTES)
        shell(host.name, "; ".join(inputs), user=user)
    shell(host.name, "systemctl enable --now condor")


def _settings(host: Host, pool: Pool) -> str:
    managers = pool.having("manager")
    names = ", ".join(each.hostname for each in managers)
    settings = _CONFIG.format(managers=names, role=_ROLES[host.role])
    if host in managers[1:]:
        settings += "DAEMON_LIST = MASTER COLLECTOR\n"
    if host.is_behind_ccb:
        settings += f"CCB_ADDRESS = $(COLLECTOR_HOST)\nPRIVATE_NETWORK_NAME = rack{host.subnet}\n"
    if host.is_idle:
        settings += 'START = TARGET.Owner == "nobody_here"\n'
    return settings


def _is_formed(pool: Pool) -> bool:
    query = "condor_status -af Machine; condor_status -schedd -af Machine"
    listed = shell(pool.having("manager")[0].name, query, check=False).split()
    return set(listed) == {host.hostname for host in pool.having("submit", "worker")}


def _inventory(pool: Pool) -> str:
    lines = []
    for role in dict.fromkeys(host.role for host in pool.members):
        lines.append(f"[{_GROUPS[role]}]")
        lines += [
            f"{host.name} ansible_host={host.address}"
            f" shared_port_implementation={'stock' if host.is_stock else 'auto'}"
            for host in pool.having(role)
        ]
    # SSH starts on the router, because the machine has no way into this network.
    proxy = f"{' '.join(inside(network.ROUTER))} nc %h %p"
    ssh = f'-o "ProxyCommand={proxy}" -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null'
    lines += [
        "[all:vars]",
        "ansible_user=operator1",
        "ansible_timeout=60",  # With 100 nodes on two cores, a login can take over the usual 10 s.
        "ansible_python_interpreter=/usr/bin/python3",
        f"ansible_ssh_private_key_file={STATE / 'key'}",
        f"ansible_control_path_dir=/run/{PREFIX}",
        f"ansible_ssh_common_args={ssh} -o LogLevel=ERROR",
    ]
    return "\n".join(lines) + "\n"
