"""Checks the variables of many hosts at once, and tells each problem once."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal, cast

from ansible.utils.display import Display

from ...module_utils._members import servers_of
from ...module_utils._node.errors import NodeError
from ...module_utils._pool_collector.timers import require_to_outlast
from ...module_utils._text import counted, name_a_few
from .._errors import InputError
from .._run.cache import Cache
from .flows import admission
from .members_file import read_members
from .pool import Groups, Pool, group_names, kinds_of
from .spelling import probably_meant
from .values import text
from .variables import SPECS, Variables

Needs = Literal["variables", "groups", "addresses"]  # how much must be right
# With ansible_host, what may tell two machines apart, or two HTCondors on one.
_ROUTE = (
    *("ansible_port", "ansible_ssh_port", "ansible_ssh_common_args", "ansible_ssh_extra_args"),
    *("ansible_ssh_args", "ansible_connection", "poolnet_condor_config"),
)


class InputCheck:
    def __init__(
        self, needs: Needs, groups: Groups, variables_of: Callable[[str], Variables], cache: Cache
    ) -> None:
        self._needs, self._groups = needs, groups
        self.variables_of, self.cache = variables_of, cache
        self.checked_pool: Pool | None = None
        self._exported: dict[Path, Pool] = {}

    def check(self, hosts: Iterable[str], *, skip_outsiders: bool) -> set[str]:
        """Return the pool's members among them, or raise every problem."""
        problems: dict[str, list[str]] = {}  # each with the hosts that have it
        members = set()
        for variables in map(self.variables_of, hosts):
            try:
                names = group_names(variables, self._groups)
                kinds = kinds_of(variables.source, names)
                if skip_outsiders and not kinds:
                    _check_spelling(variables, "_group")  # A typo may be why it is an outsider.
                    continue
                _check_spelling(variables)
                for name in SPECS:
                    getattr(variables, name)
                _check_timers(variables)
                _check_gate(variables)
                if kinds and self._needs != "variables":
                    self._check_member(variables, names, kinds)
                    members.add(variables.host)
            except InputError as error:
                problems.setdefault(error.problem, []).append(error.host)
        if problems:
            told = (_told(problem, hosts) for problem, hosts in problems.items())
            raise InputError(name_a_few(told, 10, " "))
        return members

    def pool_of(self, variables: Variables) -> Pool:
        return Pool(variables, self._groups, self.variables_of, self.cache)

    def _check_member(self, variables: Variables, names: dict[str, str], kinds: list[str]) -> None:
        pool = self.checked_pool = self.checked_pool or self.pool_of(variables)
        _check_same_groups(variables.host, names, pool.group_names)
        if kinds != ["worker"] and not variables.takes_logins:
            raise InputError(
                "poolnet_log_in: only a worker can be in a run without being logged in to. Leave"
                " this host out with --limit.",
                variables.host,
            )
        if self._needs == "addresses":
            self._check_one_name(variables, kinds)
            admission(variables, kinds, self._whole_pool_of(variables) or pool)
            pool.networks_in(variables, "pool_firewall_let_go")

    def _check_one_name(self, variables: Variables, kinds: list[str]) -> None:
        """Else a server would get, under its other name, the rules and limits of another kind."""
        for name, its_kinds in self._servers.get(_machine(variables), {}).items():
            if its_kinds != kinds:
                raise InputError(
                    f"ansible_host: {name} is the same machine, in other groups. Give the machine"
                    " one name, and list that in each of its groups.",
                    variables.host,
                )

    @functools.cached_property
    def _servers(self) -> dict[tuple[object, ...], dict[str, list[str]]]:
        """The names of each machine, with their kinds."""
        pool = cast("Pool", self.checked_pool)
        found: dict[tuple[object, ...], dict[str, list[str]]] = {}
        for server in map(self.variables_of, servers_of(pool.members)):
            kinds = kinds_of(server.source, pool.group_names)
            found.setdefault(_machine(server), {})[server.host] = kinds
        return found

    def _whole_pool_of(self, variables: Variables) -> Pool | None:
        file = variables.poolnet_members_file
        if file and file not in self._exported:
            self._exported[file] = read_members(file, variables.host, self.cache)
        return self._exported[file] if file else None


def _machine(variables: Variables) -> tuple[object, ...]:
    address = variables.read("ansible_host", text) or variables.host
    route = (str(variables.source.get(name)) for name in _ROUTE)
    return (address.lower(), *route, *(variables.poolnet_addresses or ()))


def _check_same_groups(host: str, own: Mapping[str, str], others: Mapping[str, str]) -> None:
    for kind, name in own.items():
        if name != others[kind]:
            problem = f"it is {name} here and {others[kind]} on other hosts. Set it for all hosts."
            raise InputError(f"poolnet_{kind}_group: {problem}", host)


def _check_timers(variables: Variables) -> None:
    names = "pool_collector_ad_lifetime", "pool_collector_update_interval"
    lifetime, interval = (getattr(variables, name) for name in names)
    try:
        if lifetime and interval:
            require_to_outlast(lifetime, names[0], interval, names[1])
    except NodeError as error:
        raise InputError(str(error), variables.host) from None


def _check_gate(variables: Variables) -> None:
    if variables.pool_watch_gate and not variables.pool_watch_enabled:
        problem = "pool_watch_gate: the watcher works the gate. Set pool_watch_enabled: true too."
        raise InputError(problem, variables.host)


def _check_spelling(variables: Variables, suffix: str = "") -> None:
    for name in variables.source:
        guess = probably_meant(name)
        if guess is None or not guess.name.endswith(suffix):
            continue
        if guess.is_certain:
            problem = f"{name}: no such variable. Did you mean {guess.name}?"
            raise InputError(problem, variables.host)
        _warn(
            f"{name} is no variable of poolnet.htcondor, and has no effect on it. The nearest is"
            f" {guess.name}."
        )


@functools.cache  # once, and not for each host
def _warn(text: str) -> None:
    Display().warning(text)


def _told(problem: str, hosts: list[str]) -> str:
    told = str(InputError(problem, hosts[0]))
    if others := len(set(hosts)) - 1:
        return f"{told} (The same on {counted(others, 'more host')}.)"
    return told if told[-1] in ".?" else f"{told}."
