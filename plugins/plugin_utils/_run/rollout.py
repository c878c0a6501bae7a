"""The order in which the playbooks take the pool's hosts."""

from __future__ import annotations

import math
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from .journal import Account, Plan, accounts_of

Hosts = Mapping[str, str]  # each with its kind, in the order of a rollout


class Rollout:
    """The hosts of each play, from the plan and from what each host's account says by now."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.accounts = accounts_of(list(plan["hosts"]))
        answering = [h for h, its in self.accounts.items() if its.was_asked and not its.is_refused]
        held = [] if plan["retiring"] else held_back(plan["hosts"], answering)
        self.held = [host for host in held if self.accounts[host].todo]
        self._is_stopped = any(each.stops_all for each in self.accounts.values())

    def hosts_for(self, play: str, *more: str) -> list[str]:
        plan = self._plan
        if play == "pool":
            return list(plan["hosts"])
        if play == "sample":
            return sampled(plan["hosts"], plan["sample"])
        if play == "unproved":
            return self._those(lambda its: _awaits_proof(its) and not plan["is_check"])
        if play == "test_job":
            return self._those(lambda _its: plan["has_test_job"])
        if play == "changing":
            return self._those(lambda its: bool(its.todo) and its.was_asked)
        return self._those(lambda its: not {play, *more}.isdisjoint(its.todo))

    def batches(self) -> list[int]:
        hosts = {host: self._plan["hosts"][host] for host in self.hosts_for("changing")}
        return batch_sizes(hosts, self._plan["batches"])

    def _those(self, is_for: Callable[[Account], bool]) -> list[str]:
        return [
            host
            for host, its in ({} if self._is_stopped else self.accounts).items()
            if not its.failure and host not in self.held and is_for(its)
        ]


def _awaits_proof(account: Account) -> bool:
    return account.was_asked and "smoke" in account.parts and not account.proved


def batch_sizes(hosts: Hosts, wanted: list[str]) -> list[int]:
    """No batch holds two kinds of host."""
    counts = Counter(hosts.values())
    after_canary = wanted[1:] if wanted[0] == "1" else wanted
    patterns = {"worker": wanted, "submit": ["1", *after_canary], "central_manager": ["1"]}
    sizes = []
    for kind, pattern in patterns.items():
        left, coming = counts[kind], iter(pattern)
        while left:
            size = max(1, int(_count(next(coming, pattern[-1]), counts[kind])))
            sizes.append(min(size, left))
            left -= sizes[-1]
    return sizes or [1]


def held_back(hosts: Hosts, reached: Iterable[str]) -> list[str]:
    """The last central manager that answers is left alone while another is down."""
    managers = {host for host, kind in hosts.items() if kind == "central_manager"}
    living = managers.intersection(reached)
    return list(living) if len(living) == 1 < len(managers) else []


def sampled(hosts: Hosts, sample: str) -> list[str]:
    """Every server, and some workers."""
    workers = [host for host, kind in hosts.items() if kind == "worker"]
    count = min(math.ceil(_count(sample, len(workers))), len(workers))
    chosen = set(random.sample(workers, count))
    return [host for host, kind in hosts.items() if kind != "worker" or host in chosen]


def as_pattern(hosts: Iterable[str]) -> str:
    """With a comma in it, Ansible splits a pattern at nothing else."""
    return "".join(f"{_escaped(host)}," for host in hosts) or "!all"


def _escaped(host: str) -> str:
    if re.fullmatch(r"[\w.:-]+", host):
        return host
    return "~" + re.sub(r"\W", lambda odd: f"\\U{ord(odd[0]):08x}", host) + "$"


def _count(size: str, total: int) -> float:
    return total * int(size[:-1]) / 100 if size.endswith("%") else int(size)
