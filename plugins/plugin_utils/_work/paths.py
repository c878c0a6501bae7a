"""Works out where one host is to call others."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

from ...module_utils._members import KIND_THAT_RUNS
from ...module_utils._probe.interface import PathsRequest
from .._ansible.node_action import NodeAction
from .._errors import InputError


def paths_request(
    action: NodeAction,
    addresses: Mapping[str, str],
    *,
    own: bool = False,
    collectors: bool = False,
    full_size: bool = False,
) -> PathsRequest:
    caller = action.given if action.node == action.host else action.variables_of(action.node)
    return PathsRequest(
        condor_config=caller.poolnet_condor_config,
        own=own,
        collectors=collectors,
        addresses=dict(addresses),
        full_size=full_size,
        timeout=action.given.pool_smoke_timeout,
    )


def addresses_of(
    action: NodeAction, callees: Mapping[str, tuple[str, Mapping[str, str]]]
) -> tuple[dict[str, str], list[str]]:
    """Of the daemon to ask for on each, by what its daemons advertise; and why some have none."""
    addresses, unknown = {}, []
    for host, (daemon, advertised) in callees.items():
        if address := advertised.get(daemon) or advertised.get("master"):
            addresses[host] = address
        elif daemon in KIND_THAT_RUNS:  # A worker with no address is reported for that.
            with contextlib.suppress(InputError):
                networks = action.pool.addresses(KIND_THAT_RUNS[daemon])[host]
                addresses[host] = networks[0].partition("/")[0]
                continue
            unknown.append(f"{host} has no known address. Set poolnet_addresses on every host.")
    return addresses, unknown
