"""What the kernel's figures for HTCondor's own connections show, which no probe can."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from ..._cedar.sinful import Address
from ..findings import CRITICAL, Finding
from ..host.tcp import SYN_SENT, Connection
from .episodes import Sighting
from .paths import path_finding

_STALLED_AFTER = 4  # tries in a row, which take three seconds or more
_UNANSWERED_SYNS = 2
_RESENT_SHARE, _SLOW, _SOME_BYTES = 0.05, 1_000_000, 5000
_MAX_PEERS = 200


@dataclass
class _Stream:
    """A connection with data on its way."""

    first: Connection
    since: float
    latest: Connection
    moved: float  # when the peer last acknowledged anything
    tried: float = 0  # when it last sent again in vain

    def take(self, connection: Connection, now: float) -> None:
        if connection.bytes_acked > self.latest.bytes_acked:
            self.moved = now
        elif (
            connection.retransmissions > self.latest.retransmissions
            or connection.retries != self.latest.retries
        ):
            self.tried = now
        if connection.retransmissions == self.first.retransmissions and not connection.retries:
            self.first, self.since = connection, now  # So far it is sound.
        self.latest = connection

    def crawl(self, now: float) -> Finding | None:
        first, latest = self.first, self.latest
        moved, sent = (
            latest.bytes_acked - first.bytes_acked,
            latest.segments_sent - first.segments_sent,
        )
        share = (latest.retransmissions - first.retransmissions) / max(1, sent)
        if moved < _SOME_BYTES or share < _RESENT_SHARE or moved > _SLOW * (now - self.since):
            return None
        rate = moved / (now - self.since) / 1000
        summary = (
            f"A connection to {latest.remote} moves {rate:,.0f} kB/s, and sends {share:.0%} of its"
            " packets again."
        )
        facts = {"kilobytes_a_second": round(rate), "resent_percent": round(100 * share)}
        found = path_finding("path_lossy", latest.remote, summary, facts, self.since)
        found.last = max(self.moved, self.tried)
        return found

    def stall(self, *, loses_large_packets: bool) -> Finding | None:
        latest = self.latest
        if latest.retries < _STALLED_AFTER or self.tried <= self.moved:
            return None
        summary = (
            f"Nothing is acknowledged from {latest.local} to {latest.remote}: {latest.unsent:,}"
            f" bytes wait, after {latest.retries} tries."
        )
        if loses_large_packets:
            summary = f"Small packets reach {latest.remote.host}, and large ones not. {summary}"
        finding_id = "path_mtu" if loses_large_packets else "path_stalled"
        found = path_finding(finding_id, latest.remote, summary, {}, self.moved)
        found.last = self.tried
        return found


class Streams:
    def __init__(self, *, may_probe: bool) -> None:
        self._may_probe = may_probe
        self._streams: dict[tuple[Address, Address], _Stream] = {}
        self._cut_off: set[str] = set()

    def look(self, sending: Collection[Connection], now: float) -> None:
        earlier, self._streams = self._streams, {}
        for each in sending:
            stream = earlier.get(each[:2]) or _Stream(each, now - 1, each, now - 1)
            stream.take(each, now)
            self._streams[each[:2]] = stream

    def unanswered(self) -> set[Address]:
        calls = (each.latest for each in self._streams.values() if each.latest.state == SYN_SENT)
        return {each.remote for each in calls if each.retries >= _UNANSWERED_SYNS}

    def stalled(self, called: Iterable[Address]) -> list[Address]:
        """Those of these to whose hosts a connection has stalled."""
        latest = (each.latest for each in self._streams.values())
        hosts = {
            e.remote.host for e in latest if e.retries >= _STALLED_AFTER and e.state != SYN_SENT
        }
        return [each for each in called if each.host in hosts] if hosts else []

    def sightings(
        self, cut_off: Collection[str], lose_large: Collection[str], now: float
    ) -> Iterator[Sighting]:
        """The probes tell of a peer that is cut off, and know when that ends."""
        # What was resent before a probe got through again says nothing of the path afterwards.
        excused, self._cut_off = {*self._cut_off, *cut_off}, set(cut_off)
        if excused:
            self._streams = {k: e for k, e in self._streams.items() if k[1].host not in excused}
        found: dict[tuple[str, str], Finding] = {}
        for (_local, remote), stream in self._streams.items():
            if len(found) < _MAX_PEERS and (finding := self._finding(stream, lose_large, now)):
                found.setdefault((remote.host, finding.id), finding)
        return ((host, each) for (host, _id), each in found.items())

    def _finding(self, stream: _Stream, lose_large: Collection[str], now: float) -> Finding | None:
        latest = stream.latest
        if latest.state == SYN_SENT:
            if self._may_probe or latest.retries < _UNANSWERED_SYNS:
                return None
            summary = f"Nothing answers at {latest.remote}, which HTCondor on this host is calling."
            found = path_finding("path_broken", latest.remote, summary, {}, stream.since)
            found.severity = CRITICAL
            return found
        is_large_lost = latest.remote.host in lose_large
        return stream.crawl(now) or stream.stall(loses_large_packets=is_large_lost)
