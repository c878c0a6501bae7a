"""Joins the ways of looking at this host's paths: its sockets, their figures, probes and pings."""

from __future__ import annotations

import time
from collections.abc import Mapping
from itertools import chain

from ..._condor.drain import RETIRED
from ..host.own_addresses import source_toward
from .episodes import Episodes
from .probes import Probes
from .settings import Settings
from .sizes import Sizes
from .sockets import Seen, Sockets
from .streams import Streams
from .targets import Targets

_SHARE = {True: 0.002, False: 0.008}  # of a core for the sockets, on a worker and on any other node
_LONGEST_PAUSE = 20


class Network:
    def __init__(self, settings: Settings, episodes: Episodes) -> None:
        self._settings, self._episodes = settings, episodes
        self.probes, self._sizes = Probes(settings.one_in), Sizes(settings.one_in)
        self._targets = Targets()
        self._sockets = Sockets(settings.servers)
        self._streams = Streams(may_probe=settings.may_probe)
        self._seen, self._sockets_due = Seen(set(), [], set()), 0.0

    @property
    def signs(self) -> set[str]:
        return self._seen.signs

    def look(self, targets: Targets, workers: Mapping[str, str], now: float) -> None:
        if targets is not self._targets:
            self._targets = targets
            # From another address than HTCondor's, a server's firewall would see a stranger.
            for server in self._settings.servers:
                if source_toward(server) in targets.calls_from:
                    self.probes.add_server(server)
        if now >= self._sockets_due:
            used = time.process_time()
            self._seen = self._sockets.look(targets, workers)
            self._streams.look(self._seen.sending, now)
            self.probes.learn(self._seen.peers, self._streams.unanswered(), now)
            share = _SHARE[self._settings.kinds == ["worker"]]
            self._sockets_due = now + min(_LONGEST_PAUSE, (time.process_time() - used) / share)
        # The servers would refuse a retired worker, and put it on their records.
        is_probing = self._settings.may_probe and targets.drain.state_at(now) != RETIRED
        if is_probing:
            stalled = self._streams.stalled(chain(self._seen.peers, self._settings.servers))
            self._sizes.look(self.probes.run(now), stalled, now)
        lose_large = self._sizes.lose_large
        found = {
            "probes": [*self.probes.sightings(now), *self._sizes.sightings()] if is_probing else [],
            "streams": list(self._streams.sightings(self.probes.cut_off, lose_large, now)),
        }
        for source, sightings in found.items():
            # A worker that has gone leaves no other word of its name.
            for _name, each in sightings:
                each.subject = workers.get(each.peers[0], "")
            self._episodes.update(source, sightings, now)
