"""Where a node reports, and how often. It is pointed only at collectors that answer it."""

from __future__ import annotations

import time

from .._condor.collector import own_slots
from .._condor.config import Config
from .._condor.dropin import Value
from .._condor.layout import COLLECTOR_SETTINGS, NamedCollector, named_collectors
from .._condor.master import find_master, is_sharing
from .._condor.settings_file import SettingsFile
from .._node.changes import Changes, read_text
from .._node.errors import NodeError
from .._node.processes import wait_until
from .._probe.collectors import targets_of
from .._probe.prober import ANSWERED, probe
from .._reconfigure import reconfigure_if_due
from .broker import ADDRESS, Brokering
from .interface import BROKER, Request
from .timers import plan_intervals

_REPORTERS = ("MASTER", "STARTD")  # With no prefix, the node's tools would see only the child.
_PROBE_TIMEOUT, _PATIENCE = 10, 120


class Reporter:
    def __init__(
        self, request: Request, config: Config, file: SettingsFile, changes: Changes
    ) -> None:
        self._request, self._config, self._file, self._changes = request, config, file, changes
        self._sites = [file.sites_view((*COLLECTOR_SETTINGS, ADDRESS), d) for d in _REPORTERS]
        self._tops = named_collectors(self._sites[-1])
        self._brokering = Brokering(config, changes)

    def converge(self) -> tuple[bool, bool]:
        """Return whether it has a broker from us, and whether it is moving to one or from it."""
        request, file, brokering = self._request, self._file, self._brokering
        before, written = read_text(file.path), file.written()
        values = plan_intervals(
            request["update_interval"], request["ad_lifetime"], self._config, file
        )
        child = next((each for each in request["endpoints"] if each != BROKER), "")
        children = self._answering(child, "pool_collector_children") if child else []
        if children:
            listed = _listed([_at(top, child if top in children else "") for top in self._tops])
            for name in _REPORTERS:
                values[f"{name}.COLLECTOR_HOST"] = Value(listed, "pool_collector_children")
        brokers = self._plan_brokers(written.get(ADDRESS, ""))
        if brokers:
            values[ADDRESS] = Value(brokers, "pool_collector_ccb")
        started = int(time.time())
        include = brokering.INCLUDE if brokers else ""
        if brokering.has_new_settings():
            file.require_possible(values, include)
            brokering.apply()  # First: without the include, its settings would look like an edit.
        file.bring_to(values, self._changes, include)
        if not self._changes.check_mode:
            reconfigure_if_due()
            brokering.clear_up()
            has_moved = file.written().get("STARTD.COLLECTOR_HOST") != written.get(
                "STARTD.COLLECTOR_HOST"
            )
            try:
                if has_moved:
                    self._require_forwarding(children, started)
                if brokers and ADDRESS not in written:
                    brokering.require_registration()
            except NodeError:
                file.put_back(before)
                reconfigure_if_due()
                raise
        return bool(brokers), bool(brokers) and brokering.is_moving()

    def _plan_brokers(self, present: str) -> str:
        brokering, is_finishing = self._brokering, self._request["step"] == "finish"
        if BROKER not in self._request["endpoints"]:
            return present if present and not brokering.leave(waits=is_finishing) else ""
        if not is_sharing(find_master(self._config), self._config):
            self._changes.notes.append("Left alone: pool_collector_ccb needs a shared port here.")
            return ""
        views = (*self._sites, self._file.sites_view([ADDRESS], "SHARED_PORT"))
        if any(each.text(ADDRESS) for each in views):
            self._changes.notes.append(f"This worker keeps your own {ADDRESS}.")
            return ""
        brokering.join(waits=is_finishing)
        # Running jobs know this worker by the brokers that it has, so none is dropped.
        answering = [_at(top, BROKER) for top in self._answering(BROKER, "pool_collector_ccb")]
        return _listed([*present.replace(",", " ").split(), *answering])

    def _answering(self, endpoint: str, variable: str) -> list[NamedCollector]:
        """The site's collectors beside which that one answers."""
        if (
            any(top.endpoint for top in self._tops)
            or named_collectors(self._sites[0]) != self._tops
        ):
            self._changes.notes.append(
                f"{variable} was not applied: this worker's daemons have collectors of their own"
                f" ({self._sites[-1].source('COLLECTOR_HOST')})."
            )
            return []
        # In check mode no central manager has started it.
        asked = "collector" if self._changes.check_mode else endpoint
        pairs = [
            (top, target)
            for top in self._tops
            for target in targets_of(top._replace(endpoint=asked), self._config)
        ]
        results = probe([target for _top, target in pairs], _PROBE_TIMEOUT)
        answering = [top for (top, _), each in zip(pairs, results) if each.outcome == ANSWERED]
        if missing := [top.host for top in self._tops if top not in answering]:
            self._changes.notes.append(
                f"{variable} is not in force towards {', '.join(missing)}, where that collector"
                " does not answer. Run site.yml on the central managers, and then here."
            )
        return list(dict.fromkeys(answering))

    def _require_forwarding(self, tops: list[NamedCollector], since: int) -> None:
        for top in tops if self._brokering.has_startd() else ():

            def has_fresh_ad(pool: str = _at(top, "")) -> bool:
                time.sleep(0.5)
                return bool(own_slots(self._config, f"DaemonLastReconfigTime >= {since}", pool))

            if not wait_until(has_fresh_ad, _PATIENCE):
                raise NodeError(
                    f"Its ads did not reach the top collector on {top.host} through the child in"
                    f" {_PATIENCE} s, so it reports as before. The child's log there says why; the"
                    " top collector's ALLOW_ADVERTISE_STARTD must admit its own host."
                )


def _at(top: NamedCollector, endpoint: str) -> str:
    host = f"[{top.host}]" if ":" in top.host else top.host
    return f"{host}:{top.port}" + (f"?sock={endpoint}" if endpoint else "")


def _listed(entries: list[str]) -> str:
    return ", ".join(dict.fromkeys(entries))
