"""All that the rules may look at. What could not be gathered is empty, and named in `unchecked`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .._cedar.sinful import Sinful
from .._condor.config import ConfigError
from .._condor.drain import Drain
from .._condor.waiting_edits import Edit
from .._node.errors import NodeError
from .._node.sockets import ESTABLISHED
from .._probe.prober import Result
from .._text import printable
from .credentials.facts import WARNING_DAYS, Credentials
from .findings import Unchecked
from .host.ports import PortBudget
from .host.tcp import Connection
from .host.watch import Stall
from .interface import Callers, Deployed
from .logs.bursts import Burst, last_time
from .pool.negotiators import Negotiators
from .pool.registration import Registration
from .pool.stranded_jobs import Stranded

SHARED_PORT = "shared_port"  # the daemon's name, whether stock's or ours
_QUIET = 20  # A daemon in trouble logs again within this many seconds.
_START_UP = 10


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
    age: float = float("inf")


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
    port: int = 0  # the shared port; 0 if there is none, or it is not fixed
    machine: str = ""


class Addresses(NamedTuple):
    """What a running master has published."""

    shared: Sinful | None  # the shared port's, or where there is none, the master's own
    master: Sinful | None
    foreign: tuple[str, ...] = ()  # advertised, and on none of this host's interfaces
    chosen_by: Mapping[str, str] = {}


@dataclass
class Evidence:
    now: float
    unchecked: list[Unchecked] = field(default_factory=list)
    bursts: list[Burst] = field(default_factory=list)
    nat_idle_timeout: int = 0
    expiry_warning_days: int = WARNING_DAYS
    is_of_a_copy: bool = False  # of another host's logs

    connections: list[Connection] = field(default_factory=list)
    owners: dict[int, Owner] = field(default_factory=dict)  # by the socket's inode
    stalls: list[Stall] = field(default_factory=list)
    new_drops: dict[int, int] = field(default_factory=dict)  # by the listener's inode
    kernel: dict[str, int] = field(default_factory=dict)
    conntrack: Gauge | None = None
    open_files: Gauge | None = None
    full_folders: dict[str, str] = field(default_factory=dict)  # by the setting

    settings: Settings | None = None
    daemons: list[Daemon] | None = None  # empty when no master runs
    queues: list[Queue] = field(default_factory=list)
    probes: list[Result] = field(default_factory=list)
    addresses: Addresses | None = None
    bypassing: dict[str, list[int]] = field(default_factory=dict)
    ports: PortBudget | None = None
    listed: dict[str, str] | None = None  # the collector's machine at each address, if asked
    refused: list[str] = field(default_factory=list)  # by the fail-fast rules
    callers: Callers | None = None
    drift: list[str] = field(default_factory=list)
    overridden: list[str] = field(default_factory=list)  # our settings, by the site's
    cron_list_at: str = ""  # where the site has replaced the list that had the watcher's job
    drain: Drain = field(default_factory=Drain)
    waiting_edits: list[Edit] = field(default_factory=list)
    pending_restart: list[str] = field(default_factory=list)
    deployed: Deployed | None = None
    unreadable_settings: str = ""  # what HTCondor says of its files
    absent: dict[str, str] = field(default_factory=dict)  # the master's word for each daemon
    last_words: dict[str, str] = field(default_factory=dict)  # by daemon
    lookups_are_quick: bool = False  # those that the logs call slow, when they were repeated

    registrations: list[Registration] | None = None
    calls_from: str = ""  # this host's address, as its collector sees it
    negotiators: Negotiators | None = None
    stranded: list[Stranded] = field(default_factory=list)
    credentials: Credentials | None = None

    @contextlib.contextmanager
    def checking(self, what: str) -> Iterator[None]:
        try:
            yield
        except (NodeError, ConfigError, OSError) as error:
            hint = " Run it as root (-b)." if isinstance(error, PermissionError) else ""
            self.could_not_check(what, f"{printable(str(error)).rstrip('.')}.{hint}")

    def could_not_check(self, what: str, why: str) -> None:
        if (entry := Unchecked(what, why)) not in self.unchecked:
            self.unchecked.append(entry)

    def seen(self, *signatures: str) -> list[Burst]:
        return [each for each in self.bursts if each.signature in signatures]

    def has_gone_quiet(self, bursts: list[Burst]) -> bool:
        return all(each.last and self.now - each.last > _QUIET for each in bursts)

    def has_restarted_since(self, bursts: list[Burst]) -> bool:
        """Whether each daemon that logged these has started afresh since, and not repeated them."""
        masters = [each for each in self.daemons or () if each.name == "master"]
        # A log's times are cut to the second.
        if masters and 0 < last_time(bursts) <= self.now - masters[0].age - 1:
            return True
        starts = self.seen("listening")
        return all(
            last_time(start for start in starts if start.log == log)
            > last_time(each for each in bursts if each.log == log) + _START_UP
            for log in {each.log for each in bursts}
        )

    def answered_since(self, host: str, moment: float) -> set[tuple[str, int]]:
        """Each of our daemons that called that host and has heard from it since, with the port."""
        calls = self._calls.get(host, ())
        return {
            (self.daemon_with(each), each.remote.port)
            for each in calls
            if self.now - each.silent_seconds > moment
        }

    @cached_property
    def _calls(self) -> dict[str, list[Connection]]:
        listening = {each.local.port for each in self.connections if each.is_listening}
        calls: dict[str, list[Connection]] = {}
        for each in self.connections:
            # A peer behind a firewall can still call us, so its calls prove nothing.
            is_outbound = each.state == ESTABLISHED and each.local.port not in listening
            if is_outbound and each.bytes_received and self.daemon_with(each):
                calls.setdefault(each.remote.host, []).append(each)
        return calls

    def calling_addresses(self) -> list[str]:
        """This host's end of each call that a daemon has open to another host."""
        calls = (each for peers in self._calls.values() for each in peers)
        return sorted({each.local.host for each in calls if each.local.host != each.remote.host})

    def advertised(self) -> dict[str, str]:
        """The address of each daemon that was asked to answer."""
        targets = (each.target for each in self.probes)
        return {each.daemon: str(each.advertised) for each in targets if each.advertised}

    def own_hosts(self) -> set[str]:
        """This host's addresses, as far as its sockets and its logs show them."""
        shared = self.addresses.shared if self.addresses else None
        return {
            *("127.0.0.1", "::1"),
            *(each.local.host for each in self.connections),
            *(each.host for each in self.seen("listening")),
            *(each.host for each in (shared.addresses if shared else ())),
        }

    def daemon_with(self, connection: Connection) -> str:
        """The name of the pool's daemon that holds a socket, or nothing."""
        owner = self.owners.get(connection.inode)
        return owner.name if owner and owner.is_daemon else ""
