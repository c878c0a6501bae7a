"""pool_health_accept, with the inventory's groups worked out."""

from __future__ import annotations

import contextlib

from ...module_utils._members import servers_of
from ...module_utils._pool_health.accepted import Accepted
from ...module_utils._pool_watch.interface import Acceptance
from .._ansible.node_action import NodeAction
from .._errors import InputError
from .._inventory.retirement import single_addresses


def for_the_report(action: NodeAction) -> list[Acceptance]:
    groups = action.task_vars["groups"]

    def hosts_in(names: list[str]) -> list[str]:
        hosts = (host.lower() for name in names for host in groups.get(name) or [name])
        return [] if "all" in names else list(dict.fromkeys(hosts))

    return [{**each, "hosts": hosts_in(each["hosts"])} for each in action.given.pool_health_accept]


def for_this_host(action: NodeAction) -> list[Acceptance]:
    """A worker gets only what names it or a server, so that a window changes no other worker."""
    if not (entries := for_the_report(action)):
        return []
    pool, found = action.whole_pool, []
    addresses: dict[str, list[str]] = {}
    for kind in ("central_manager", "submit"):
        with contextlib.suppress(InputError):  # Then a server is known by its name alone.
            addresses |= {h: single_addresses(each) for h, each in pool.addresses(kind).items()}
    servers = servers_of(pool.members)
    for each in entries:
        accepted = Accepted([{**each, "start": None, "end": None}])
        named = [h for h in (action.host, *servers) if accepted.reason_for(each["id"], [h], 0, 0)]
        hosts = each["hosts"] if action.host in servers else [host.lower() for host in named]
        hosts = [*hosts, *(address for host in named for address in addresses.get(host, ()))]
        if hosts or not each["hosts"]:
            found.append(Acceptance({**each, "hosts": hosts if each["hosts"] else []}))
    return found
