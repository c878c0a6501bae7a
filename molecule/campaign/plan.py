"""What a seed stands for: a pool, and what is done to it when."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

DOMAIN = "pool.test"
Role = Literal["manager", "submit", "worker", "service"]
Scope = Literal["worker", "rack", "server", "pair", "service", "job"]
# A hold, a removal and a preemption touch one job. The others touch a host.
ORDINARY = ("hold", "remove", "preempt", "drain", "restart", "reconfig", "run_of_ours")


class Host(Struct, frozen=True, omit_defaults=True):
    name: str
    role: Role
    subnet: int  # The workers of one subnet are a rack. Any other host has a subnet to itself.
    number: int
    is_behind_ccb: bool = False
    is_idle: bool = False
    is_stock: bool = False  # whether it keeps HTCondor's own shared port daemon

    @property
    def hostname(self) -> str:
        return f"{self.name}.{DOMAIN}"

    @property
    def address(self) -> str:
        return f"10.77.{self.subnet}.{self.number}"

    @property
    def network(self) -> str:
        return f"10.77.{self.subnet}.0/24"

    @property
    def gateway(self) -> str:
        return f"10.77.{self.subnet}.1"


class Pool(Struct, frozen=True):
    hosts: tuple[Host, ...]  # in the inventory's order; the first manager negotiates

    def having(self, *roles: Role) -> list[Host]:
        return [host for host in self.hosts if host.role in roles]

    def host(self, name: str) -> Host:
        return next(host for host in self.hosts if host.name == name)

    @property
    def members(self) -> list[Host]:
        return self.having("manager", "submit", "worker")

    @property
    def service(self) -> Host:
        """The web server from which some jobs fetch a file. It is not in the inventory."""
        return self.having("service")[0]


class Act(Struct, frozen=True, omit_defaults=True):
    """A fault, or an ordinary event."""

    what: str
    scope: Scope
    hosts: tuple[str, ...]
    peer: str = ""  # the server of a pair, whose worker is in `hosts`
    way: Literal["in", "out", "both"] = "both"
    flows: Literal["all", "new", "established"] = "all"
    amount: int = 0  # percent, kB/s, bytes or ms, as `what` needs
    part: str = ""  # a daemon, a folder, or the end that has the wrong entry
    start: int = 0  # in seconds from the first
    seconds: int = 0

    @property
    def is_fault(self) -> bool:
        return self.what not in ORDINARY

    def __str__(self) -> str:
        details = (
            self.part,
            str(self.amount or ""),
            "" if self.way == "both" else self.way,
            "" if self.flows == "all" else f"{self.flows} flows",
        )
        place = "+".join(self.hosts) + (f" with {self.peer}" if self.peer else "")
        return f"{' '.join(filter(None, (self.what, *details)))} on {self.scope} {place}"


class Plan(Struct, frozen=True):
    seed: int
    minutes: int
    pool: Pool
    acts: tuple[Act, ...]


class Job(Struct, frozen=True):
    """A job's event log repeats `kind` and `seconds`, so the judge needs no other list of jobs."""

    user: str
    kind: Literal["plain", "fetches", "exits_1", "retried", "lacks_output"]
    seconds: int
    cores: int
    kilobytes: int  # each way
    count: int
