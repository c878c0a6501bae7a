"""The members file: the whole pool, for a run whose inventory holds only a part of it."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path

from ...module_utils._members import KINDS, all_hosts
from .._errors import InputError
from .._run.cache import Cache
from .pool import Pool
from .variables import Variables

FORMAT = 2  # Format 1 is the same, and names no monitors.
_MONITORS = "poolnet_monitor_networks"
_MAX_BYTES = 50_000_000
# Beside its addresses, these of a host's variables bear on other hosts.
_SHARED = (
    *("poolnet_port", "pool_collector_ccb"),
    *("pool_collector_children", "pool_collector_ad_lifetime"),
)


def render_members(pool: Pool) -> str:
    """Names are resolved here, so that every reader gets the same addresses."""
    hosts = {}
    for host, kind in sorted(all_hosts(pool.members).items()):
        shared = ((name, getattr(pool.variables_of(host), name)) for name in _SHARED)
        hosts[host] = {"poolnet_addresses": pool.addresses(kind)[host]}
        hosts[host] |= {name: value for name, value in shared if value}
        monitors = (
            pool.networks_in(pool.variables_of(host), _MONITORS)
            if kind == "central_manager"
            else []
        )
        hosts[host] |= {_MONITORS: monitors} if monitors else {}
    return json.dumps({"format": FORMAT, "groups": pool.members, "hosts": hosts}, indent=1) + "\n"


def read_members(path: Path, reader: str, cache: Cache) -> Pool:
    try:
        groups, variables_of = _parse(path)
    except OSError as error:
        problem = f"cannot read {path}: {error.strerror}"
    except (ValueError, TypeError, KeyError, RecursionError):
        problem = f"{path} is not a whole members file of format 1 or {FORMAT}"
    else:
        return Pool(Variables(reader, {}), groups, variables_of, cache, origin=str(path))
    raise InputError(
        f"poolnet_members_file: {problem}. Export it with members.yml, from the whole inventory.",
        reader,
    )


def _parse(path: Path) -> tuple[dict[str, list[str]], Callable[[str], Variables]]:
    with path.open("rb") as file:
        stored = json.loads(file.read(_MAX_BYTES))
    groups, hosts = {kind: list(stored["groups"][kind]) for kind in KINDS}, stored["hosts"]
    addresses = [hosts[host]["poolnet_addresses"] for host in all_hosts(groups)]
    if stored["format"] not in (1, FORMAT) or not addresses or not all(addresses):
        raise ValueError(path)
    return groups, lambda host: Variables(host, hosts[host])
