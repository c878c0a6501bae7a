"""The order in which the playbooks take the pool's hosts."""

from __future__ import annotations

import math
import random
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypedDict

Hosts = Mapping[str, str]  # each with its kind, in the order of a rollout


class Checked(TypedDict):
    """What the preflight gives the later plays."""

    hosts: Hosts
    batches: list[str]
    sample: str
    drain_at_once: str
    retiring: list[str]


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
