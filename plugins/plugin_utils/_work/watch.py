"""The watcher: builds its file, and has the node install or remove it."""

from __future__ import annotations

import base64
import hashlib
import zlib

from ...module_utils._pool_watch.interface import Request
from .._ansible.node_action import NodeAction
from .._health_file import build_health_archive
from .part import WATCH, Part

# By the pool's size. In coarse steps, so that one more worker does not change every other.
_ONE_IN = {30: 1, 300: 10, 3000: 100}
_IN_THE_LARGEST = 400


def _request(action: NodeAction, archive: str = "") -> Request:
    wanted = action.wanted
    is_wanted = action.account.state == "present" and wanted.pool_watch_enabled
    kinds = action.own_kinds() if is_wanted else []
    size = (wanted.poolnet_pool_size or action.whole_pool.size) if kinds == ["worker"] else 0
    return wanted.fill(
        Request,
        "pool_watch",
        state="present" if is_wanted else "absent",
        kinds=kinds,
        archive=archive * is_wanted,
        digest=action.cache.once("watcher's digest", _digest),
        one_in=next((_ONE_IN[most] for most in _ONE_IN if size <= most), _IN_THE_LARGEST),
    )


def _digest() -> str:
    return hashlib.sha256(build_health_archive()).hexdigest()


def _packed() -> str:
    return base64.b64encode(zlib.compress(build_health_archive())).decode()


def _change(action: NodeAction) -> None:
    with action.waiting(WATCH):
        action.call("watch", _request(action, action.cache.once("watcher", _packed)), dict)


PART = Part(_request, lambda _action, _answer: ["watch"], {"watch": _change})
