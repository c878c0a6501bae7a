"""A central manager's child collectors, its broker, and its top collector's settings.

The step "provide" only adds, so that it can go before the workers. "settle" takes away.
"""

from __future__ import annotations

import json
import re

from .._condor.collector import withdraw
from .._condor.config import Config
from .._condor.dropin import Value
from .._condor.layout import configured_port, fronts_collector, master_config, port_in_use
from .._condor.master import children_of, find_master, is_sharing
from .._condor.raw_settings import DEFAULT
from .._condor.settings_file import SettingsFile
from .._node.changes import Changes, read_text
from .._node.errors import NodeError
from .._node.processes import Process, wait_until
from .._node.sockets import outside_callers
from .._probe.local import running_targets
from .._probe.prober import ANSWERED, probe
from .._reconfigure import reconfigure_if_due
from .._text import name_a_few
from .interface import BROKER, Request
from .timers import USUAL_LIFETIME, plan_intervals, require_to_outlast

_LIFETIME, _QUERY_WORKERS = "CLASSAD_LIFETIME", "COLLECTOR_QUERY_WORKERS"
# A master's ad is forwarded only as DaemonMaster, whatever HTCondor's manual says.
_FORWARDED = "Machine,Slot,StartD,DaemonMaster"
_PATIENCE = 120
_KB_PER_NODE = 200  # a few slots' ads


def endpoints_in(file: SettingsFile) -> list[str]:
    return re.findall(r"-sock (\w+)", " ".join(file.written().values()))


class Manager:
    def __init__(
        self, request: Request, config: Config, file: SettingsFile, changes: Changes
    ) -> None:
        self._request, self._config, self._file, self._changes = request, config, file, changes
        self._master = find_master(config)
        self._written = file.written()
        self._present = endpoints_in(file)
        self._site = file.sites_view(
            (_LIFETIME, _QUERY_WORKERS, "DETECTED_MEMORY", "DAEMON_LIST"), "COLLECTOR"
        )

    def converge(self) -> None:
        request, before = self._request, read_text(self._file.path)
        wanted = request["endpoints"]
        kept = [each for each in self._present if each not in wanted and self._must_stay(each)]
        endpoints = sorted((*wanted, *kept), key=lambda each: (len(each), each))
        if wanted:
            self._require_room_for(wanted)
        values = self._plan_top(has_children=bool(set(endpoints) - {BROKER}))
        for each in endpoints:
            values |= self._plan_child(each)
        if endpoints:
            listed = " ".join(("$(DAEMON_LIST)", *map(str.upper, endpoints)))
            values["DAEMON_LIST"] = Value(listed, "the master starts them, and stops those that go")
        self._file.bring_to(values, self._changes)
        if self._changes.check_mode:
            return
        reconfigure_if_due()
        if self._master and not wait_until(lambda: not self._silent(wanted), _PATIENCE):
            silent = self._silent(wanted)
            self._file.put_back(before)
            reconfigure_if_due()
            raise NodeError(
                f"{name_a_few(silent, 5)} did not answer within {_PATIENCE} s, so the earlier"
                " settings are back. The MasterLog and that collector's own log say why."
            )
        if self._master and (gone := [each for each in self._present if each not in endpoints]):
            self._withdraw_ads(gone)

    def _withdraw_ads(self, endpoints: list[str]) -> None:
        """A collector that stops leaves its own ad behind, and a probe would find it dead."""
        wait_until(lambda: not any(map(self._processes_of, endpoints)), _PATIENCE)
        host = self._config.text("FULL_HOSTNAME")
        names = ", ".join(json.dumps(f"{each}@{host}") for each in endpoints)
        try:
            withdraw("Collector", f"member(Name, {{{names}}})")
        except NodeError as error:
            self._changes.notes.append(
                f"A collector may list {name_a_few(endpoints, 5)} until the ads expire: {error}"
            )

    def _must_stay(self, endpoint: str) -> bool:
        if self._request["step"] == "provide":
            return True
        users = self._request["needed"].get(endpoint)
        if not users and not self._changes.check_mode:
            wait_until(lambda: not self._callers_of(endpoint), 5)
            users = name_a_few(self._callers_of(endpoint), 5)
        if users:
            self._changes.notes.append(
                f"{endpoint} was kept, as it may be in use by {users}. It goes in a later run,"
                " once they have moved or are retired."
            )
        return bool(users)

    def _collectors(self) -> list[Process]:
        daemons = children_of(self._master) if self._master else []
        return [each for each in daemons if each.name == "condor_collecto"]

    def _processes_of(self, endpoint: str) -> list[Process]:
        return [each for each in self._collectors() if endpoint in each.read("cmdline").split("\0")]

    def _callers_of(self, endpoint: str) -> list[str]:
        """Whatever the inventory says: a worker keeps its connection open."""
        inodes = {inode for each in self._processes_of(endpoint) for inode in each.sockets()}
        return outside_callers(port_in_use(self._config), inodes)

    def _require_room_for(self, endpoints: list[str]) -> None:
        if not (is_sharing(self._master, self._config) and fronts_collector(self._config)):
            raise NodeError(
                "pool_collector_children and pool_collector_ccb need a collector behind a shared"
                " port that is in use, and this host has none. Leave them off."
            )
        if set(endpoints) - {BROKER}:
            self._require_no_test_of_identity()
        sites = {name.upper() for name in self._site.words("DAEMON_LIST")}
        if taken := sorted(sites.intersection(map(str.upper, endpoints))):
            raise NodeError(
                f"DAEMON_LIST ({self._site.source('DAEMON_LIST')}) has a {taken[0]} of your own."
                " Rename it, or leave pool_collector_children and pool_collector_ccb off."
            )

    def _require_no_test_of_identity(self) -> None:
        for daemon in ("COLLECTOR", "NEGOTIATOR"):
            for name, each in self._file.sites_raw_view(daemon).in_force():
                if each.source != DEFAULT and "authenticatedidentity" in each.value.lower():
                    raise NodeError(
                        f"{name} ({each.source}) tests AuthenticatedIdentity, which an ad loses on"
                        " its way through a child collector. Leave pool_collector_children off."
                    )

    def _plan_top(self, *, has_children: bool) -> dict[str, Value]:
        request, site = self._request, self._site
        lifetime, interval = request["ad_lifetime"], request["update_interval"]
        values = plan_intervals(interval, lifetime, self._config, self._file)
        sites_lifetime = site.integer(_LIFETIME, USUAL_LIFETIME)
        if interval and not lifetime:
            set_by = f"{_LIFETIME} ({site.source(_LIFETIME)})"
            require_to_outlast(sites_lifetime, set_by, interval, "pool_collector_update_interval")
        lifetime = lifetime or sites_lifetime
        if request["step"] == "provide":  # The nodes may still report as seldom as before.
            lifetime = max(
                lifetime, int(self._written.get(f"COLLECTOR.{_LIFETIME}", sites_lifetime))
            )
        if lifetime != sites_lifetime:
            values[f"COLLECTOR.{_LIFETIME}"] = Value(str(lifetime), "pool_collector_ad_lifetime")
        if workers := request["query_workers"]:
            self._require_memory_for(workers, has_children=has_children)
            values[f"COLLECTOR.{_QUERY_WORKERS}"] = Value(
                str(workers), "pool_collector_query_workers"
            )
        return values

    def _require_memory_for(self, workers: int, *, has_children: bool) -> None:
        """Each is a fork, which can come to copy all of the collector's memory."""
        sizes = (each.number_after("status", "VmRSS:") or 0 for each in self._collectors())
        each = max(
            1, *(size // 1024 for size in (_KB_PER_NODE * self._request["pool_size"], *sizes))
        )
        memory, others = self._site.integer("DETECTED_MEMORY", 0), 1 + has_children
        if (workers + others) * each > memory:
            raise NodeError(
                f"pool_collector_query_workers is {workers}, and each can grow to the collector's"
                f" {each:,} MB. This node has {memory:,} MB: set it to"
                f" {max(1, memory // each - others)} or less."
            )

    def _plan_child(self, endpoint: str) -> dict[str, Value]:
        name = endpoint.upper()
        # While a move of the port is pending, the top collector may be at either.
        ports = {port_in_use(self._config), configured_port(self._config)} - {0}
        own = {
            "COLLECTOR_NAME": endpoint,
            "CCB_RECONNECT_FILE": f"$(SPOOL)/{endpoint}.ccb_reconnect",
            "COLLECTOR_PERSISTENT_AD_LOG": "",  # The top collector writes that file.
            # To this host's alone: a worker reports to a child on each central manager.
            "CONDOR_VIEW_HOST": ", ".join(f"$(FULL_HOSTNAME):{port}" for port in sorted(ports)),
            "CONDOR_VIEW_CLASSAD_TYPES": _FORWARDED,
            "UPDATE_VIEW_COLLECTOR_WITH_TCP": "True",  # Over UDP a burst loses half of them.
        }
        if endpoint == BROKER:
            own |= {"CONDOR_VIEW_HOST": "", "CONDOR_VIEW_CLASSAD_TYPES": ""}
        settings = {name: "$(COLLECTOR)", f"{name}_ARGS": f"-sock {endpoint}"}
        settings |= {f"{name}.{key}": value for key, value in own.items()}
        reason = "pool_collector_ccb" if endpoint == BROKER else "pool_collector_children"
        return {key: Value(value, f"{endpoint}, for {reason}") for key, value in settings.items()}

    def _silent(self, endpoints: list[str]) -> list[str]:
        config = master_config() if endpoints else None
        targets = [t for t in running_targets(config) if t.endpoint in endpoints] if config else []
        answered = {each.target.endpoint for each in probe(targets, 5) if each.outcome == ANSWERED}
        return [each for each in endpoints if each not in answered]
