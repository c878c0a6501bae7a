"""Ansible, inside the lab, with the collection as a user installs it and the site's variables."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from lab import image
from lab.playbooks import PROJECT, Run
from lab.podman import LabError, entering, shell, write
from lab.pool import STATE

from . import hosts as lab_hosts
from .config import Replaced
from .folder import KINDS, VARIABLES, File, Site
from .hosts import CONTROLLER, Host, is_address, put_files

_HERE = CONTROLLER.name
_LOGIN = {
    "ansible_user": "operator1",
    "ansible_python_interpreter": "/usr/bin/python3",
    "ansible_ssh_private_key_file": "/root/key",
    "ansible_ssh_common_args": "-o StrictHostKeyChecking=no -o LogLevel=ERROR",
}
_NOT_IN_THE_LAB = {
    r"ansible_\w+|poolnet_(addresses|log_in)": "Ansible logs in to the lab's nodes in its own way.",
    r"pool_firewall_(backend|chain)": "The lab's nodes run no firewall of yours.",
    r"pool_watch_needs": "The lab cannot reach your services.",
    r"poolnet_(members_file|condor_config)|\w+_(metrics_file|folder)": "The lab lacks that path.",
    r"pool_smoke_job_(user|submit_node)|pool_health_job": "The lab has its own users and jobs.",
}
_NETWORKS = re.compile(r"pool\w+_networks|pool_firewall_let_go")
_HOST_NAME = re.compile(r"(?<![\w.:*-])[A-Za-z][\w-]*(?:\.[\w-]+)*(?![\w.:*-])")
_FOR_DOCUMENTATION = "2001:db8::"


def start(site: Site) -> None:
    lab_hosts.start(CONTROLLER, image.for_a_controller())
    subprocess.run([PROJECT / "tools/dist", STATE], check=True, capture_output=True)
    tarball = next(STATE.glob("*.tar.gz")).read_bytes()
    put_files(_HERE, "/root", {Path("collection.tar.gz"): File(tarball, is_program=False)})
    _succeed("ansible-galaxy", "collection", "install", "--offline", "collection.tar.gz")
    write(_HERE, "/root/key", (STATE / "key").read_text(), "600")
    put_files(_HERE, f"/root/site/{VARIABLES}", site.variables)


class Inventory:
    """The lab's hosts, in the site's groups, with those of its variables that can hold there."""

    def __init__(self, hosts: Sequence[Host], site: Site) -> None:
        self.replaced: list[Replaced] = []
        for_all = _variables_in({"all": {"hosts": {"any": {}}}})["any"]
        names = {kind: str(for_all.get(f"poolnet_{kind}_group", kind)).strip() for kind in KINDS}
        groups: dict[str, Any] = {name: {"hosts": {}} for name in names.values()}
        for host in hosts:
            groups[names[host.group]]["hosts"][host.hostname] = {}
        self._given = _variables_in(groups)
        for host in hosts:
            own = {"ansible_host": host.ipv4, "poolnet_addresses": [host.ipv4, host.ipv6]}
            kept = dict(self._fitting(self._given[host.hostname]))
            groups[names[host.group]]["hosts"][host.hostname] = kept | _LOGIN | own
        write(_HERE, "/root/inventory.json", json.dumps(groups))
        self._name_outsiders(hosts)
        found = {path.parts[0].partition(".")[0] for path in site.variables}
        self.unused_groups = sorted(found - {"", "all", *names.values()})

    def job_commands(self, host: Host) -> dict[str, object]:
        commands = self._given[host.hostname].get("pool_smoke_job_commands")
        return commands if isinstance(commands, dict) else {}

    def _fitting(self, variables: dict[str, Any]) -> Iterator[tuple[str, object]]:
        for name, value in variables.items():
            reasons = [why for names, why in _NOT_IN_THE_LAB.items() if re.fullmatch(names, name)]
            if reasons:  # Its value may be a password.
                self.replaced.append(Replaced(name, "", "", reasons[0]))
            else:
                yield name, value

    def _name_outsiders(self, hosts: Sequence[Host]) -> None:
        """The rules need an address for each name that they admit."""
        values = [
            str(entry)
            for variables in self._given.values()
            for name, value in variables.items()
            if _NETWORKS.fullmatch(name)
            for entry in (value if isinstance(value, list) else [value])
        ]
        names = {name for each in values if "{" not in each for name in _HOST_NAME.findall(each)}
        names -= {name for host in hosts for name in host.names}
        for number, name in enumerate(sorted(each for each in names if not is_address(each)), 1):
            address = f"{_FOR_DOCUMENTATION}{number:x}"
            shell(_HERE, "cat >> /etc/hosts", stdin=f"{address} {name}\n")
            why = "The lab has no name server."
            self.replaced.append(Replaced(f"The address of {name}", "", address, why))


def playbook(name: str) -> Run:
    return _run("ansible-playbook", "-i", "inventory.json", f"poolnet.htcondor.{name}")


def _variables_in(groups: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each host's, with their templates as they were written."""
    write(_HERE, "/root/site/hosts.json", json.dumps(groups))
    _succeed("ansible-inventory", "-i", "site/hosts.json", "--list", "--output=listed.json")
    found = json.loads(shell(_HERE, "cat /root/listed.json"))["_meta"]["hostvars"]
    return {host: found.get(host, {}) for group in groups.values() for host in group["hosts"]}


def _succeed(*command: str) -> None:
    run = _run(*command)
    if run.status:
        # Ansible goes on to quote the lines around the fault, which may hold a password.
        said = re.findall(r"(?m)^(?:\[ERROR\]|ERROR|Origin).*", run.output)
        raise LabError(
            f"{command[0]} failed. {' '.join(said)} Mend {VARIABLES}, and leave out files that"
            " need a vault's password."
        )


def _run(*command: str) -> Run:
    done = subprocess.run(
        [*entering(_HERE), "env", "--chdir=/root", "LC_ALL=C.UTF-8", *command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    return Run(done.returncode, done.stdout)
