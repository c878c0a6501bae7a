"""Names the hosts outside --limit whose rules must admit what a server has just come to admit."""

from __future__ import annotations

import contextlib
import ipaddress

from ...module_utils._pool_firewall.rules import as_text
from ...module_utils._text import counted, name_a_few
from .._ansible.node_action import NodeAction
from .._errors import InputError
from .._inventory.flows import outsiders_variables
from .._inventory.variables import Variables
from .._run.journal import LEFT_OUT


def note_who_lacks(action: NodeAction, newly_admitted: list[str]) -> None:
    """Only servers do this, as a worker's turn must not read the other workers."""
    kinds, new = action.own_kinds(), set(newly_admitted)
    if kinds == ["worker"]:
        return
    for variable in outsiders_variables(kinds):
        if networks := sorted(new & _networks(action, action.given, variable)):
            sentence = action.cache.once(
                f"who lacks {variable} {networks}",
                lambda: _who_lacks(action, variable, networks),  # noqa: B023 - called at once
            )
            action.account.others_lack += filter(None, [sentence])


def _who_lacks(action: NodeAction, variable: str, networks: list[str]) -> str:
    left_out, lacking = LEFT_OUT.get(action.account.run), {}
    for host, kind in (left_out["by_limit"] if left_out else {}).items():
        with contextlib.suppress(InputError):  # That host's own run reports a bad value.
            own = action.variables_of(host)
            is_for_it = variable in outsiders_variables([kind]) and own.takes_logins
            if is_for_it and _networks(action, own, variable).issuperset(networks):
                lacking[host] = kind
    if not lacking:
        return ""
    noun = "worker" if set(lacking.values()) == {"worker"} else "host"
    return (
        f"{counted(len(lacking), noun)} ({name_a_few(lacking, 5)}) still"
        f" {'lacks' if len(lacking) == 1 else 'lack'} {name_a_few(networks, 5)}, of {variable},"
        " unless an earlier run admitted it there."
    )


def _networks(action: NodeAction, variables: Variables, name: str) -> set[str]:
    entries = action.pool.networks_in(variables, name)
    return {as_text(ipaddress.ip_network(each)) for each in entries}
