"""The watcher: builds its file, and has the node install or remove it."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import zlib

from ...module_utils._cedar.sinful import Address
from ...module_utils._condor.layout import DEFAULT_PORT
from ...module_utils._pool_watch.interface import Request
from .._ansible.node_action import NodeAction
from .._errors import InputError
from .._health_file import build_health_archive
from .._inventory.retirement import single_addresses
from .accepted import for_this_host
from .part import WATCH, Part
from .saved_records import save_record

# By the pool's size. In coarse steps, so that one more worker does not change every other.
_ONE_IN = {30: 1, 300: 10, 3000: 100}
_IN_THE_LARGEST = 400
_MAX_SERVERS = 20


def _request(action: NodeAction, archive: str = "") -> Request:
    wanted = action.wanted
    is_wanted = action.account.state == "present" and wanted.pool_watch_enabled
    kinds = action.own_kinds() if is_wanted else []
    size = (wanted.poolnet_pool_size or action.whole_pool.size) if kinds == ["worker"] else 0
    return wanted.fill(
        Request,
        "pool_watch",
        state="present" if is_wanted else "absent",
        name=action.host,
        kinds=kinds,
        needs=wanted.pool_watch_needs if "worker" in kinds else [],
        accept=for_this_host(action) if is_wanted else [],
        archive=archive if is_wanted else "",
        servers=_servers(action) if is_wanted else [],
        digest=action.cache.once("watcher's digest", _digest),
        one_in=next((_ONE_IN[most] for most in _ONE_IN if size <= most), _IN_THE_LARGEST),
    )


def _servers(action: NodeAction) -> list[str]:
    """The first address of each. The watcher learns any other from HTCondor's own calls."""
    pool, servers = action.whole_pool, {}
    for kind in ("central_manager", "submit"):
        with contextlib.suppress(InputError):  # The firewall needs them, and this does not.
            for host, networks in pool.addresses(kind).items():
                port = pool.variables_of(host).poolnet_port or DEFAULT_PORT
                servers[host] = [str(Address(each, port)) for each in single_addresses(networks)]
    others = (addresses for host, addresses in servers.items() if host != action.host)
    return [addresses[0] for addresses in others if addresses][:_MAX_SERVERS]


def _digest() -> str:
    return hashlib.sha256(build_health_archive()).hexdigest()


def _packed() -> str:
    return base64.b64encode(zlib.compress(build_health_archive())).decode()


def _change(action: NodeAction) -> None:
    request = _request(action, action.cache.once("watcher", _packed))
    if request["state"] == "absent" and not action.is_check:
        save_record(action)
    with action.waiting(WATCH):
        action.call("watch", request, dict)


PART = Part(_request, lambda _action, _answer: ["watch"], {"watch": _change})
