"""Checks every host of a run before any is contacted, and lines them up."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Collection, Iterable, Mapping

from ..module_utils._text import counted
from ._flows import admission
from ._memo import Memo
from ._pool import Groups, Members, Pool, all_hosts, group_names, kinds_of, servers_of
from ._spelling import probably_meant
from ._variables import READERS, InputError, Variables

_NAMED_AT_MOST = 10


class Preflight:
    def __init__(
        self, groups: Groups, variables_of: Callable[[str], Variables], memo: Memo
    ) -> None:
        self._groups, self._variables_of, self._memo = groups, variables_of, memo
        self._problems: dict[str, list[str]] = {}  # each with the hosts that have it
        self._passed: set[str] = set()
        self.pool: Pool | None = None
        self.doubts: dict[str, str] = {}  # by variable

    def check(self, hosts: Iterable[str], *, addresses: bool) -> None:
        outsider = None
        for variables in map(self._variables_of, hosts):
            try:
                names = group_names(variables, self._groups)
                if kinds_of(variables, names):
                    self._check_member(variables, names, addresses=addresses)
                else:
                    outsider = outsider or variables
                    self._check_outsider(variables)
            except InputError as error:
                problem = str(error).removeprefix(f"{variables.host}: ")
                is_own = problem != str(error)
                self._problems.setdefault(problem, []).extend([variables.host] if is_own else [])
        if self._problems:
            raise InputError(_listed(self._problems))
        if self.pool is None and outsider:  # It may be that there is no pool at all.
            Pool(outsider, self._groups, self._variables_of, self._memo)

    def hosts(self, sample: str = "100%") -> list[str]:
        """The members that were checked, in the order of a rollout."""
        if self.pool is None:
            return []
        return _sampled(self.pool.members, self._passed, sample)

    def _check_member(
        self, variables: Variables, names: Mapping[str, str], *, addresses: bool
    ) -> None:
        self._check_spelling(variables)
        for name, reader in READERS.items():
            variables.read(name, reader)
        self.pool = self.pool or Pool(variables, self._groups, self._variables_of, self._memo)
        for kind, name in names.items():
            if name != self.pool.group_names[kind]:
                raise InputError(
                    f"{variables.host}: poolnet_{kind}_group: it is {name} here and"
                    f" {self.pool.group_names[kind]} on other hosts. Set it for all hosts."
                )
        if addresses:
            admission(variables, self.pool)
        self._passed.add(variables.host)

    def _check_outsider(self, variables: Variables) -> None:
        """A misspelt name of a group's variable may be why it is one."""
        self._check_spelling(variables, suffix="_group")

    def _check_spelling(self, variables: Variables, suffix: str = "") -> None:
        for name in variables.names:
            guess = probably_meant(name)
            if guess is None or not guess.name.endswith(suffix):
                continue
            if guess.is_certain:
                raise InputError(
                    f"{variables.host}: {name}: no such variable. Did you mean {guess.name}?"
                )
            self.doubts.setdefault(
                name,
                f"{variables.host}: {name} is no variable of poolnet.htcondor, and has no effect"
                f" on it. The nearest is {guess.name}.",
            )


def _listed(problems: Mapping[str, list[str]]) -> str:
    lines = []
    for problem, hosts in list(problems.items())[:_NAMED_AT_MOST]:
        more = f" (The same on {counted(len(hosts) - 1, 'more host')}.)" if hosts[1:] else ""
        lines.append(f"{hosts[0]}: {problem}{more}" if hosts else problem)
    if len(problems) > _NAMED_AT_MOST:
        lines.append(f"({len(problems):,} problems in all.)")
    return " ".join(line if line[-1] in ".?)" else f"{line}." for line in lines)


def _sampled(members: Members, candidates: Collection[str], sample: str) -> list[str]:
    hosts = [host for host in all_hosts(members) if host in candidates]
    servers = set(servers_of(members))
    workers = [host for host in hosts if host not in servers]
    count = math.ceil(len(workers) * int(sample[:-1]) / 100) if "%" in sample else int(sample)
    chosen = servers.union(random.sample(workers, min(count, len(workers))))
    return [host for host in hosts if host in chosen]
