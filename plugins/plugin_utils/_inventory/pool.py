"""The pool as the inventory describes it.

Only the inventory counts, never a gathered fact, so that neither --limit nor an unreachable host
can shorten a list of peers. What takes a pass over the pool is done once, and only if it is needed:
a worker's run reads no other worker.
"""

from __future__ import annotations

import difflib
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import cast

from ...module_utils._members import KINDS, Members, all_hosts
from .._errors import InputError
from .._run.cache import Cache
from .addresses import Addresses, is_name, read_addresses, resolve
from .variables import Variables

Groups = Mapping[str, list[str]]


class Pool:
    def __init__(
        self,
        variables: Variables,
        groups: Groups,
        variables_of: Callable[[str], Variables],
        cache: Cache,
        origin: str = "inventory",
    ) -> None:
        self.variables_of, self._cache = variables_of, cache
        self.group_names = group_names(variables, groups)
        self.members = members_of(self.group_names, groups)
        self._key = " ".join([origin, *self.group_names.values()])
        self._networks: dict[str, list[str]] = {}
        self.size = cache.once(f"size {self._key}", lambda: self._count(variables, groups))

    @functools.cached_property
    def workers(self) -> set[str]:
        return set(self.members["worker"])

    def addresses(self, kind: str) -> Addresses:
        members = map(self.variables_of, self.members[kind])
        return self._cache.once(
            f"addresses {kind} {self._key}",
            lambda: read_addresses(members, has_peers=self.size > 1),
        )

    def networks(self, kind: str) -> list[str]:
        if kind not in self._networks:
            self._networks[kind] = [
                network for networks in self.addresses(kind).values() for network in networks
            ]
        return self._networks[kind]

    def networks_in(self, variables: Variables, name: str) -> list[str]:
        """A variable's networks. Every host gets the same answer for a name."""
        entries: list[str] = getattr(variables, name)
        if not any(map(is_name, entries)):
            return entries
        resolved = self._cache.once(f"resolve {entries}", lambda: resolve(entries))
        for entry, networks in resolved.items():
            if not networks:
                raise InputError(
                    f"{name}: {entry} does not resolve on the controller. Correct it, or give its"
                    " address.",
                    variables.host,
                )
        return [network for networks in resolved.values() for network in networks]

    def plain_workers(self) -> list[str]:
        """Those that are nothing else."""
        return [host for host, kind in all_hosts(self.members).items() if kind == "worker"]

    def has_a_brokered_worker(self) -> bool:
        return self._cache.once(f"some brokered {self._key}", lambda: any(self._are_brokered()))

    def has_only_brokered_workers(self) -> bool:
        def is_so() -> bool:
            are_plain = 0 < len(self.members["worker"]) == len(self.plain_workers())
            return are_plain and all(self._are_brokered())

        return self._cache.once(f"all brokered {self._key}", is_so)

    def workers_ports(self) -> list[int]:
        ports = (self.variables_of(host).poolnet_port for host in self.members["worker"])
        return self._cache.once(f"ports {self._key}", lambda: sorted(set(filter(None, ports))))

    def _are_brokered(self) -> Iterator[bool]:
        return (self.variables_of(host).pool_collector_ccb for host in self.plain_workers())

    def _count(self, variables: Variables, groups: Groups) -> int:
        others = {
            group.lower(): group for group in groups if group not in self.group_names.values()
        }
        for kind, name in self.group_names.items():
            if name in groups:
                continue
            near = difflib.get_close_matches(name.lower(), others, 1, 0.8)
            if near or (name != kind and not variables.poolnet_members_file):
                hint = f" Did you mean {others[near[0]]}?" if near else ""
                raise InputError(
                    f"poolnet_{kind}_group: the inventory has no group {name}.{hint}"
                    f" Set that variable, or add an empty group {name}.",
                    variables.host,
                )
        if size := len(all_hosts(self.members)):
            return size
        raise InputError(
            f"The inventory has no host in the groups {', '.join(self.group_names.values())}."
        )


def group_names(variables: Variables, groups: Groups) -> dict[str, str]:
    """The group of each kind. Ansible may or may not have turned its hyphens into underscores."""
    names = {}
    for kind in KINDS:
        name: str = getattr(variables, f"poolnet_{kind}_group")
        spellings = (name, name.replace("-", "_"), name.replace("_", "-"))
        names[kind] = next((each for each in spellings if each in groups), name)
    return names


def members_of(names: Mapping[str, str], groups: Groups) -> Members:
    return {kind: groups.get(name, []) for kind, name in names.items()}


def kinds_of(host_variables: Mapping[str, object], names: Mapping[str, str]) -> list[str]:
    groups = {"all", *cast("list[str]", host_variables["group_names"])}
    return [kind for kind in KINDS if names[kind] in groups]
