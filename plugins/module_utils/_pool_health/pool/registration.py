"""Asks each collector that a daemon here is configured with whether it has that daemon.

A sound daemon costs its collector one login, and one query that stops at the first ad.
"""

from __future__ import annotations

import contextlib
import enum
import os
import re
from typing import NamedTuple

from ..._cedar.sinful import Address, Sinful
from ..._condor.collector import status_rows
from ..._condor.config import Config
from ..._condor.layout import COLLECTOR_SETTINGS, NamedCollector, named_collectors
from ..._node.errors import NodeError
from ..._probe.collectors import best_of, targets_of
from ..._probe.prober import ANSWERED, CLOSED, SILENT, UNCHECKED, Result, probe, probe_full_size
from ..._text import printable
from ..credentials.methods import KERBEROS, METHOD_SETTINGS, are_chosen, daemon_methods
from ..host.own_addresses import is_local
from ..logins.reasons import reason_in
from .login import LOGIN_SETTINGS, Login, log_in

# The daemons that put a host in the pool, and the setting that says how often each reports.
INTERVALS = {
    "master": "MASTER_UPDATE_INTERVAL",
    "startd": "UPDATE_INTERVAL",
    "schedd": "SCHEDD_INTERVAL",
}
USUAL_INTERVAL = 300
START_UP = 60
_TIME_TO_LISTEN = 10
# Where an older startd exits, a newer one stays up with broken slots or none, and says why.
_NOT_BROKEN = "SlotBrokenReason =?= undefined"
_WHY_BROKEN = 'replaceAll("[[:space:]]+", BrokenReasons[0], " ")'
_NEEDS_ROOT = "a login with HTCondor's credentials needs root (-b)."
_ONLY_FOR_DAEMONS = "FAMILY"  # A tool does not have that key.


class Verdict(enum.Enum):
    ACCEPTED = enum.auto()
    UNRESOLVED = enum.auto()
    UNREACHABLE = enum.auto()
    UNPROVEN = enum.auto()
    DENIED = enum.auto()
    UNLISTED = enum.auto()
    BROKEN = enum.auto()
    UNKNOWN = enum.auto()


_REFUSALS = {"unproven": Verdict.UNPROVEN, "denied": Verdict.DENIED}


class Reporter(NamedTuple):
    """A daemon that runs here and should be in the collector."""

    name: str
    endpoint: str
    age: float
    port: int = 0  # its own, where it has no endpoint

    @property
    def address_pattern(self) -> str:
        """Tells its ad from that of the daemon which ran before it."""
        return f":{self.port}[?>]" if self.port else self.endpoint

    @property
    def level(self) -> str:
        return f"ADVERTISE_{self.name.upper()}"


class Registration(NamedTuple):
    reporter: Reporter
    collector: NamedCollector
    source: str  # where COLLECTOR_HOST is set
    verdict: Verdict
    probe: Result | None = None
    is_listed: bool = False
    said: str = ""  # a tool's words, or why the verdict is unknown
    login: Login = Login()
    has_answered_query: bool = True  # If not, `is_listed` says nothing.
    listed_with: str = ""  # the method by which its ad came

    @property
    def address(self) -> Address | None:
        return self.probe.target.address if self.probe else None


def settings_of(reporter: Reporter) -> Config:
    names = ("FULL_HOSTNAME", "UPDATE_OFFSET", INTERVALS[reporter.name], *METHOD_SETTINGS)
    return Config((*COLLECTOR_SETTINGS, *names, *LOGIN_SETTINGS), reporter.name.upper())


def registrations_of(reporter: Reporter, master: Config, timeout: float) -> list[Registration]:
    own = settings_of(reporter)
    return [
        _Inquiry(reporter, own, each, timeout).run(master)
        for each in dict.fromkeys(named_collectors(own))
    ]


def has_just_started(pool: str, seconds: float, timeout: float) -> bool:
    """A collector starts empty, and fills as the daemons' next updates come."""
    constraint = f"StatsLifetime + time() - StatsLastUpdateTime >= {seconds:.0f}"
    where = ("-pool", pool) if pool else ()
    everyone, settled = (
        status_rows("collector", each, ["Name"], where, timeout) for each in ("true", constraint)
    )
    return not everyone or len(settled) < len(everyone)


class _Inquiry:
    def __init__(
        self, reporter: Reporter, config: Config, collector: NamedCollector, timeout: float
    ) -> None:
        self._reporter, self._config, self._timeout = reporter, config, timeout
        self._collector = collector
        self._interval = config.integer(INTERVALS[reporter.name], USUAL_INTERVAL)

    def run(self, master: Config) -> Registration:
        collector, source = self._collector, self._config.source("COLLECTOR_HOST")
        registration = Registration(self._reporter, collector, source, Verdict.UNRESOLVED)
        if not (targets := targets_of(collector, master)):
            return registration
        # Asked for by its endpoint, a collector logs nothing. One with a port of its own hangs up.
        by_name = [each._replace(endpoint=each.endpoint or "collector") for each in targets]
        result = best_of(probe_full_size(by_name, self._timeout))
        registration = registration._replace(probe=result, verdict=Verdict.UNREACHABLE)
        if result.outcome == UNCHECKED:
            return registration._replace(verdict=Verdict.UNKNOWN, said=result.meaning)
        if result.outcome == CLOSED and not collector.endpoint:
            registration = self._ask(registration, result.target.address)
            is_there = registration.verdict is not Verdict.UNKNOWN or any(
                each.outcome == ANSWERED for each in probe(targets, self._timeout)
            )
            return registration if is_there else registration._replace(verdict=Verdict.UNREACHABLE)
        return (
            self._ask(registration, result.target.address)
            if result.outcome == ANSWERED
            else registration
        )

    def _ask(self, registration: Registration, address: Address) -> Registration:
        parameters = {"alias": self._collector.host, "sock": self._collector.endpoint}
        pool = str(Sinful(address, {name: value for name, value in parameters.items() if value}))
        try:
            methods, doubt = self._listed_with(pool), ""
        except NodeError as error:
            methods, doubt = [], f"it did not answer a query. {printable(str(error))}"
        registration = registration._replace(
            is_listed=bool(methods),
            has_answered_query=not doubt,
            listed_with=printable("".join(methods[:1])),
        )
        if is_local(address.host):
            registration = self._try_own_keytab(registration, pool)
        elif _ONLY_FOR_DAEMONS not in methods:
            registration = self._judge_login(registration, pool)
        if registration.verdict in _REFUSALS.values() or registration.login.outcome == "stalled":
            return registration
        doubt = doubt or registration.said
        if not (doubt or methods):
            with contextlib.suppress(NodeError):
                if reasons := self._own_ads("any", pool, _WHY_BROKEN, f"isString({_WHY_BROKEN})"):
                    return registration._replace(verdict=Verdict.BROKEN, said=printable(reasons[0]))
            doubt = self._reason_to_wait(pool)
        if doubt:
            return registration._replace(verdict=Verdict.UNKNOWN, said=doubt)
        return registration._replace(verdict=Verdict.ACCEPTED if methods else Verdict.UNLISTED)

    def _judge_login(self, registration: Registration, pool: str) -> Registration:
        if os.geteuid() != 0:
            return registration._replace(said=_NEEDS_ROOT)
        login = self._log_in(pool)
        # The collector may have been busy just then.
        if login.outcome == "stalled" and registration.has_answered_query:
            login = self._log_in(pool)
        registration = registration._replace(login=login, said=login.said)
        if login.outcome == "stalled":
            silent = registration.probe and registration.probe._replace(outcome=SILENT)
            return registration._replace(probe=silent, said="a login timed out.")
        if login.outcome != "unknown":
            return registration._replace(verdict=_REFUSALS.get(login.outcome, Verdict.ACCEPTED))
        said = f"a login neither worked nor was refused. {login.said}"
        # A collector that shares no security settings with the caller just hangs up.
        has_answered = registration.probe is not None and registration.probe.outcome == ANSWERED
        is_refusal = has_answered and not registration.is_listed and "SECMAN:" in said
        return registration._replace(
            verdict=Verdict.UNPROVEN if is_refusal else Verdict.UNKNOWN, said=said
        )

    def _try_own_keytab(self, registration: Registration, pool: str) -> Registration:
        """The daemons of one host need no credential, but every caller depends on its keytab."""
        uses_kerberos = are_chosen(self._config) and daemon_methods(self._config)[:1] == [KERBEROS]
        if not uses_kerberos or self._reporter.name != "master":
            return registration
        if os.geteuid() != 0:
            return registration._replace(said=_NEEDS_ROOT)
        login = self._log_in(pool, SEC_CLIENT_AUTHENTICATION_METHODS=KERBEROS)
        if (reason := reason_in(login.clues, [KERBEROS], None)) and reason.is_own:
            return registration._replace(verdict=Verdict.UNPROVEN, login=login, said=login.said)
        if login.outcome in {"stalled", "unknown"}:
            return registration._replace(said="a login with this host's keytab had no answer.")
        return registration

    def _listed_with(self, pool: str) -> list[str]:
        """How the daemon that runs now authenticated its ad, if there is a current one."""
        return self._own_ads(self._reporter.name, pool, "AuthenticationMethod", _NOT_BROKEN)

    def _own_ads(self, kind: str, pool: str, attribute: str, condition: str) -> list[str]:
        machine = re.sub(r"[^\w.-]", "", self._config.text("FULL_HOSTNAME"))
        constraint = (
            # After a swap, a master's ad may have no address until its next update.
            f'Machine == "{machine}"'
            f' && regexp("{self._reporter.address_pattern}", MyAddress) =!= false'
            f" && time() - LastHeardFrom < {2 * self._interval + START_UP} && {condition}"
        )
        options = ("-pool", pool, "-limit", "1")
        rows = status_rows(kind, constraint, [attribute], options, self._timeout)
        return [row[0] for row in rows]

    def _log_in(self, pool: str, **settings: str) -> Login:
        own = {name: self._config.text(name) for name in LOGIN_SETTINGS}
        return log_in(pool, self._reporter.level, own | settings, self._timeout)

    def _reason_to_wait(self, pool: str) -> str:
        is_delayed = self._config.text("UPDATE_OFFSET", "0") != "0"
        if self._reporter.age < START_UP + self._interval * is_delayed:
            return f"the {self._reporter.name} has only just started."
        # A collector that was there when the daemon started has had its first update.
        seconds = min(self._interval + START_UP, self._reporter.age + _TIME_TO_LISTEN)
        with contextlib.suppress(NodeError):
            if has_just_started(pool, seconds, self._timeout):
                return "the collector has only just started."
        return ""
