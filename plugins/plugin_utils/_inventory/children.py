"""Which child collector a worker reports to."""

from __future__ import annotations

import hashlib

from ...module_utils._pool_collector.interface import MAX_CHILDREN, child_endpoint


def child_of(host: str, children: int) -> str:
    """When their number changes, only the workers of a child that comes or goes are moved."""
    return child_endpoint(max(range(1, children + 1), key=lambda each: _score(host, each)))


def possible_children(host: str) -> set[str]:
    """Whatever their number was when the worker was last pointed at one."""
    found, best = set(), b""
    for number in range(1, MAX_CHILDREN + 1):
        if (score := _score(host, number)) > best:
            found.add(child_endpoint(number))
            best = score
    return found


def _score(host: str, number: int) -> bytes:
    # Deployed workers depend on this. Another hash would strand those that are down.
    return hashlib.sha256(f"{host.lower()} {number}".encode()).digest()
