"""The node's live firewall rules, and what they do with a new connection. No I/O.

Where a rule tests something that we do not model, the answer is None: it may or may not apply.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from .._ports import Ports
from .rules import Network

Span = tuple[int, int]  # the first and the last of some ports or addresses
Field = Literal["protocol", "state", "interface", "family", "header", "port", "source", "unknown"]
Verdict = Literal["accept", "drop", "return", "jump", "goto"]


class Connection(NamedTuple):
    protocol: str
    ports: Ports
    source: Network | None = None  # None stands for any
    interface: str | None = None


class Match(NamedTuple):
    """One condition of a rule."""

    field: Field
    names: Sequence[str] = ()
    spans: Sequence[Span] = ()  # in order, and apart
    negated: bool = False

    def holds(self, connection: Connection) -> bool | None:
        found = self._finds(connection)
        return None if found is None else found != self.negated

    def covers(self, span: Span) -> bool:
        return bool(_within(span, self.spans))

    def _finds(self, connection: Connection) -> bool | None:
        protocol, ports, source, interface = connection
        if self.field == "port":
            return _within(ports, self.spans)
        if self.field == "source" and source:
            return _within(span_of(source), self.spans)
        if self.field == "header":  # Only a source of the other family rules it out.
            return source is None or f"ipv{source.version}" in self.names
        value = {
            "protocol": protocol,
            "state": "new",
            "interface": interface,
            "family": source and f"ipv{source.version}",
        }.get(self.field)
        return any(fnmatchcase(str(value), name) for name in self.names) if value else None


UNKNOWN = Match("unknown")


class Line(NamedTuple):
    """One rule. A reject counts as a drop."""

    matches: list[Match]
    verdict: Verdict
    target: str = ""  # the chain of a jump or goto
    is_ours: bool = False

    def applies(self, connection: Connection) -> bool | None:
        answers = [match.holds(connection) for match in self.matches]
        return False if False in answers else None if None in answers else True

    def matches_on(self, field: Field) -> list[Match]:
        return [match for match in self.matches if match.field == field]


class Ruleset(NamedTuple):
    """A chain's name is its family, its table and its own name: `inet filter input`."""

    chains: dict[str, list[Line]]
    inputs: dict[str, str]  # the policy of each chain at which incoming packets start
    unread: tuple[str, ...] = ()  # rules that are in force, and that no program here can list

    def verdicts(
        self, start: str, connection: Connection, admitting: Collection[str] = ()
    ) -> set[str]:
        """Each that a connection may get, passing over our rules. `admitting` accept it."""
        return self._follow(start, connection, [start], admitting)

    def without_ours(self, start: str, connection: Connection) -> tuple[set[str], list[str]]:
        """Follow a connection from an input chain, passing over our rules.

        Returns each verdict that it may get after the first of them, and the chains they are in.
        """
        passed: list[str] = []
        verdicts = self._follow(start, connection, passed)
        return verdicts if passed else set(), passed

    def _follow(
        self, start: str, connection: Connection, passed: list[str], admitting: Collection[str] = ()
    ) -> set[str]:
        def follow(chain: str) -> set[str]:
            if chain in admitting:
                return {"accept"}
            verdicts: set[str] = set()
            for line in self.chains[chain]:
                if line.is_ours and chain not in passed:
                    passed.append(chain)
                if line.is_ours or (applies := line.applies(connection)) is False:
                    continue
                reached = follow(line.target) if line.target else {str(line.verdict)}
                comes_back = line.verdict == "jump" and "return" in reached
                if comes_back:
                    reached.remove("return")
                # What is decided ahead of our rules is the same with them and without.
                verdicts |= reached if passed else reached & {"return"}
                if applies and not comes_back:
                    return verdicts
            return verdicts | {"return"}

        return {self.inputs[start] if each == "return" else each for each in follow(start)}


def families_of(chain: str) -> tuple[int, ...]:
    return {"ip": (4,), "ip6": (6,), "inet": (4, 6)}[chain.split(maxsplit=1)[0]]


def known(*, holds: bool) -> Match:
    """A condition that has the same answer for every new connection to this host."""
    return Match("state", ["new"] if holds else [])


def either_verdict(matches: list[Match]) -> list[Line]:
    """For a rule whose verdict we cannot read."""
    return [Line([*matches, UNKNOWN], "accept"), Line([*matches, UNKNOWN], "drop")]


def spans_match(field: Field, spans: Iterable[Span]) -> Match:
    merged: list[Span] = []
    for low, high in sorted(spans):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(high, merged[-1][1])
        else:
            merged.append((low, high))
    return Match(field, spans=merged)


def span_of(network: Network) -> Span:
    return int(network.network_address), int(network.broadcast_address)


def _within(span: Span, spans: Sequence[Span]) -> bool | None:
    """A site's blocklist may have a million spans, and a pool thousands of peers."""
    after = bisect_left(spans, (span[1] + 1,))
    if not after or spans[after - 1][1] < span[0]:
        return False
    low, high = spans[after - 1]
    return True if low <= span[0] and span[1] <= high else None
