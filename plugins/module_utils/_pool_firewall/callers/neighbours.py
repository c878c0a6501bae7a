"""Callers that HTCondor's settings name: pools that flock either way, and view collectors."""

from __future__ import annotations

import re
import socket
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor

from ..._condor.config import Config
from ..._condor.layout import DEFAULT_PORT, parse_collectors
from ..._condor.schedds import Schedd
from ..._node.changes import Changes
from ..._node.commands import attempt
from ..._node.errors import NodeError
from ..._text import name_a_few, printable
from ..rules import Caller
from .ads import workers_of
from .sign import MONITOR, SUBMIT, WORKER, Sign, as_network

_TIMEOUT = 10
_ABROAD = ("FLOCK_TO", "FLOCK_COLLECTOR_HOSTS")
_VARIABLES = {
    "FLOCK_FROM": SUBMIT,
    "CONDOR_VIEW_HOST": MONITOR,
    **dict.fromkeys((*_ABROAD, "FLOCK_NEGOTIATOR_HOSTS"), WORKER),
}
# The settings that bear on each kind of node, by the daemon that has them. A schedd that may flock
# to the collector calls the workers too, whatever their own files say.
_SETTINGS: dict[str, dict[str, tuple[str, ...]]] = {
    "central_manager": {
        "COLLECTOR": ("FLOCK_FROM", "CONDOR_VIEW_HOST"),
        "NEGOTIATOR": ("FLOCK_FROM",),
    },
    "submit": {"SCHEDD": (*_ABROAD, "FLOCK_NEGOTIATOR_HOSTS")},
    "worker": {"STARTD": ("FLOCK_FROM",), "COLLECTOR": ("FLOCK_FROM",)},
}
_ASKED = ("COLLECTOR", "SCHEDD", "STARTD")


class Neighbours:
    def __init__(
        self,
        kinds: Collection[str],
        further_schedds: Collection[Schedd],
        changes: Changes,
        *,
        is_running: bool,
    ) -> None:
        self._changes = changes
        self._entries = dict.fromkeys(
            (name, entry)
            for kind in kinds
            for daemon, names in _SETTINGS[kind].items()
            for name, entry in _entries(daemon, names, asks=is_running and daemon in _ASKED)
        )
        self._entries |= dict.fromkeys(
            pair for each in further_schedds for pair in _flocks_to(each)
        )

    def patterns(self) -> list[str]:
        """Such as *.example.org. No rule can match a name, so only the user can answer for one."""
        hosts = (host_of(entry) for name, entry in self._entries if name == "FLOCK_FROM")
        return sorted({printable(each).lower() for each in hosts if "*" in each})

    def named(self, port: int, collector_port: int) -> list[Sign]:
        entries = [
            (name, host_of(entry)) for name, entry in self._entries if "*" not in host_of(entry)
        ]
        with ThreadPoolExecutor(16) as threads:
            found = list(threads.map(_networks, (host for _name, host in entries)))
        if unknown := [
            f"{printable(h)} ({n})" for (n, h), its in zip(entries, found) if its is None
        ]:
            self._changes.notes.append(
                f"Not checked, as it has no address here: {name_a_few(unknown, 10)}."
            )
        return [
            Sign(
                Caller(network, collector_port if name == "CONDOR_VIEW_HOST" else port),
                f"{printable(host)} in {name}",
                _VARIABLES[name],
            )
            for (name, host), networks in zip(entries, found)
            for network in networks or ()
        ]

    def their_workers(self, port: int) -> list[Sign]:
        def ask(collector: str) -> list[Sign]:
            try:
                return workers_of(collector, port)
            except NodeError:
                self._changes.notes.append(
                    f"Not checked: the workers of {printable(collector)} (FLOCK_TO), which does not"
                    f" answer. They call this host, so put their network in {WORKER}."
                )
                return []

        pools = dict.fromkeys(entry for name, entry in self._entries if name in _ABROAD)
        with ThreadPoolExecutor(16) as threads:
            return [sign for signs in threads.map(ask, pools) for sign in signs]


def _entries(daemon: str, names: Collection[str], *, asks: bool) -> Iterator[tuple[str, str]]:
    """What the daemon runs on now, and what its files would give it at the next reconfig."""
    files = Config(names, daemon)
    for name in names:
        running = _running_value(name, f"-{daemon.lower()}") if asks else None
        asks = running is not None
        words = files.words(name) + (running or "").replace(",", " ").split()
        yield from ((name, word) for word in words)


def _flocks_to(schedd: Schedd) -> Iterator[tuple[str, str]]:
    """The same for a schedd beside the first."""
    asks = bool(schedd.address)
    for name in _SETTINGS["submit"]["SCHEDD"]:
        running = _running_value(name, "-address", schedd.address) if asks else None
        asks = running is not None
        words = f"{schedd.setting(name)} {running or ''}".replace(",", " ").split()
        yield from ((name, word) for word in words)


def _running_value(name: str, *daemon: str) -> str | None:
    """None if the daemon does not answer."""
    said = attempt("condor_config_val", *daemon, name, timeout=_TIMEOUT)
    if "Not defined" in said.stdout + said.stderr:
        return ""
    return None if said.returncode else said.stdout


def host_of(entry: str) -> str:
    """Of `user@domain/host`, `host:port`, `<address:port>`, a network, or `192.0.2.*`."""
    if as_network(entry):
        return entry
    if "@" in entry.partition("/")[0] or entry.startswith("*/"):
        return host_of(entry.partition("/")[2] or "*")
    if re.fullmatch(r"(\d{1,3}\.){1,3}\*(\.\*)*", entry):
        octets = entry.partition(".*")[0].split(".")
        return f"{'.'.join([*octets, '0', '0', '0'][:4])}/{8 * len(octets)}"
    named = [] if "*" in entry else parse_collectors(entry, DEFAULT_PORT)
    return named[0].host if named else entry


def _networks(host: str) -> list[str] | None:
    if network := as_network(host):
        return [network]
    try:
        addresses = {str(each[4][0]) for each in socket.getaddrinfo(host, None)}
    except (OSError, UnicodeError):
        return None
    return sorted(filter(None, map(as_network, addresses)))
