"""The schedds of this host. It may have several, and HTCondor's tools ask only the first."""

from __future__ import annotations

import contextlib
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .._cedar.sinful import Sinful, find_sinful
from .._node.commands import run
from .._node.errors import NodeError
from .._node.processes import Process
from .._node.sockets import listening_ports, unix_listeners
from .collector import as_rows
from .config import Config
from .daemon_addresses import daemon_addresses
from .layout import daemon_list, master_address
from .master import children_of, find_master

_PROGRAM = "condor_schedd"
_LOCAL_NAME = re.compile(r"-local-name[\s\0]+([\w.-]+)")
_ON_A_WORKER = "JobStatus == 2 || JobStatus == 6 || JobStatus == 7"


class Schedd(NamedTuple):
    local_name: str  # in capitals, or nothing for the one that tools ask by default
    address: str  # where a tool on this host reaches it; nothing unless it runs

    @property
    def label(self) -> str:
        return self.local_name or "SCHEDD"

    def setting(self, name: str) -> str:
        """As its files have it now."""
        return Config([name], "SCHEDD", local_name=self.local_name).text(name)

    def queue(self, constraint: str, fields: Sequence[str], timeout: float) -> list[list[str]]:
        """The distinct values of these fields, among everyone's jobs. Raises NodeError."""
        arguments = ("-allusers", "-constraint", constraint, "-af:t", *fields)
        return as_rows(self.condor_q(*arguments, timeout=timeout), len(fields))

    def condor_q(self, *arguments: str, timeout: float) -> str:
        """Raises NodeError."""
        if not self.local_name:
            return run("condor_q", *arguments, timeout=timeout)
        if not self.address:
            raise NodeError(f"{self.label} is not running.")
        # condor_q takes no address, and a name would need the collector.
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="poolnet-") as file:
            print(self.address, run("condor_version"), sep="\n", file=file, flush=True)
            there = (
                f"_CONDOR_SCHEDD_{kind}_FILE={file.name}" for kind in ("ADDRESS", "SUPER_ADDRESS")
            )
            return run("env", *there, "condor_q", *arguments, timeout=timeout)

    def workers(self, timeout: float) -> tuple[set[str], list[Sinful]]:
        """The names and the addresses of those that run its jobs. Raises NodeError.

        A parallel job gives only its first node in RemoteHost, and all of them in the lists.
        """
        fields = ("RemoteHost", "RemoteHosts", "StartdIpAddr", "PublicClaimIds")
        slots, addresses = set(), set()
        for first, others, *claims in self.queue(_ON_A_WORKER, fields, timeout):
            slots |= {first, *others.split(",")}
            addresses |= set(re.findall(r"<[^<>]*>", " ".join(claims)))
        machines = {each.strip().rpartition("@")[2] for each in slots} - {"undefined"}
        return machines, list(filter(None, map(find_sinful, sorted(addresses))))


def schedds_here(config: Config) -> list[Schedd]:
    """Those that run, and those that should."""
    master = find_master(config)
    running = [each for each in children_of(master) if each.name == _PROGRAM] if master else []
    found = dict.fromkeys(_configured(config), "")
    found |= {_local_name(each.read("cmdline")): _address(each, config) for each in running}
    return [Schedd(*each) for each in sorted(found.items())]


def _configured(config: Config) -> list[str]:
    """Without one that runs here only while another host's is down."""
    names = daemon_list(config) - {each.upper() for each in config.words("MASTER_HA_LIST")}
    own = Config([*names, *(f"{name}_ARGS" for name in names)], "MASTER")
    return [
        _local_name(own.text(f"{name}_ARGS")) or ("" if name == "SCHEDD" else name)
        for name in names
        if name == "SCHEDD" or Path(own.text(name)).name == _PROGRAM
    ]


def _local_name(arguments: str) -> str:
    found = _LOCAL_NAME.search(arguments)
    return found[1].upper() if found else ""


def _address(schedd: Process, config: Config) -> str:
    """By the sockets that it holds, as only the first schedd need have an address file."""
    inodes, known = schedd.sockets(), daemon_addresses(config)
    with contextlib.suppress(OSError):
        for each in unix_listeners(inodes):
            if address := known.get(each.name.rpartition("/")[2]):
                return address
    own, ports = master_address(config), listening_ports("tcp")
    held = sorted(inodes & ports.keys())
    return f"<{own.primary._replace(port=ports[held[0]])}>" if own and held else ""
