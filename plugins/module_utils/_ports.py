"""Ports and ranges of ports."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ._cedar.sinful import MAX_PORT

_RANGE = re.compile(r"([0-9]{1,5})(?:\s*[-:]\s*([0-9]{1,5}))?")


class Ports(NamedTuple):
    low: int
    high: int

    @classmethod
    def parse(cls, text: str) -> Ports:
        found = _RANGE.fullmatch(text.strip())
        if found is None or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= MAX_PORT:
            raise ValueError(f"{text!r} is not a port or a range such as 9700-9799, within 1-65535")
        return cls(int(found[1]), int(found[2] or found[1]))

    @property
    def size(self) -> int:
        return self.high - self.low + 1

    def holds(self, port: int) -> bool:
        return self.low <= port <= self.high

    def __str__(self) -> str:
        return str(self.low) if self.size == 1 else f"{self.low}-{self.high}"


def expand(text: str) -> set[int]:
    """The ports in a list such as `22,9700-9799`."""
    ranges = [Ports.parse(item) for item in text.split(",") if item.strip()]
    return {port for low, high in ranges for port in range(low, high + 1)}


def condense(ports: Iterable[int]) -> str:
    ranges: list[Ports] = []
    for port in sorted(ports):
        if ranges and ranges[-1].high == port - 1:
            ranges[-1] = Ports(ranges[-1].low, port)
        else:
            ranges.append(Ports(port, port))
    return ",".join(map(str, ranges))


def split_host_port(text: str) -> tuple[str, int | None]:
    """Read `host`, `host:port`, an IPv6 address, `[address]` or `[address]:port`."""
    text = text.strip()
    found = re.fullmatch(r"\[([^\]]+)\](?::([0-9]+))?", text) or re.fullmatch(
        r"([^:]+):([0-9]+)", text
    )
    if found is None:
        return text, None
    return found[1], Ports.parse(found[2]).low if found[2] else None
