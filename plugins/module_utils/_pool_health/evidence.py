"""All that the rules may look at. What could not be gathered is empty, and named in `unchecked`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from .._cedar.sinful import Sinful
from .._probe.prober import Result
from .host.ports import PortBudget
from .host.tcp import Connection
from .host.watch import Stall
from .logs.tally import Sighting

SHARED_PORT = "shared_port"  # the daemon's name, whether stock's or ours
# A daemon in trouble logs again within this many seconds.
_QUIET = 20


class Owner(NamedTuple):
    pid: int
    name: str  # a daemon's, such as schedd, or else the program's
    is_daemon: bool = False
    is_job: bool = False


class Daemon(NamedTuple):
    name: str
    pid: int
    is_stopped: bool = False
    descriptors: int = 0
    descriptor_limit: int = 0


class Queue(NamedTuple):
    """The connections that the shared port has passed to a daemon, and it has not yet taken."""

    daemon: str
    depth: int
    backlog: int
    held: int = 0  # more of them, waiting in our daemon

    @property
    def is_full(self) -> bool:
        return self.depth > self.backlog


class Gauge(NamedTuple):
    used: int
    limit: int


class Settings(NamedTuple):
    daemon_list: frozenset[str] = frozenset()
    backlog: int = 4096
    keepalive: int = 360
    ccb_address: str = ""
    ccb_heartbeat: int = 300
    forwarding_host: str = ""
    ad_file: str = ""


class Addresses(NamedTuple):
    """What a running master that shares its port has published."""

    shared: Sinful | None
    master: Sinful | None
    foreign: tuple[str, ...] = ()  # advertised, and on none of this host's interfaces


@dataclass
class Evidence:
    now: float
    unchecked: list[str] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    nat_idle_timeout: int = 0

    connections: list[Connection] = field(default_factory=list)
    owners: dict[int, Owner] = field(default_factory=dict)  # by the socket's inode
    stalls: list[Stall] = field(default_factory=list)
    new_drops: dict[int, int] = field(default_factory=dict)  # by the listener's inode
    kernel: dict[str, int] = field(default_factory=dict)
    conntrack: Gauge | None = None
    open_files: Gauge | None = None

    settings: Settings | None = None
    daemons: list[Daemon] | None = None  # empty when no master runs
    queues: list[Queue] = field(default_factory=list)
    probes: list[Result] = field(default_factory=list)
    addresses: Addresses | None = None
    bypassing: dict[str, list[int]] = field(default_factory=dict)
    ports: PortBudget | None = None
    listed: dict[str, str] | None = None  # the collector's machine at each address, if asked
    drift: list[str] = field(default_factory=list)
    pending_restart: list[str] = field(default_factory=list)

    def seen(self, *signatures: str) -> list[Sighting]:
        return [each for each in self.sightings if each.signature in signatures]

    def has_gone_quiet(self, sightings: list[Sighting]) -> bool:
        return all(each.last and self.now - each.last > _QUIET for each in sightings)

    def daemon_with(self, connection: Connection) -> str:
        """The daemon of HTCondor's that holds a socket, or nothing."""
        owner = self.owners.get(connection.inode)
        return owner.name if owner and owner.is_daemon else ""
