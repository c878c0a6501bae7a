"""The shared port daemon: builds its file, and has the node swap it in or out."""

from __future__ import annotations

import base64
import zlib
from typing import cast

from ...module_utils._calls import Answer
from ...module_utils._shared_port.interface import Request, Result
from .._ansible.node_action import NodeAction
from .._daemon_file import build_daemon_file
from .._inventory.pool import group_names, kinds_of, members_of
from .._run.journal import Record
from .part import Part

# By the host: the files are in place and HTCondor is not running, as in an image.
STAGED = Record[bool]("staged")


def _request(action: NodeAction) -> Request:
    program, version = action.cache.once("daemon", _packed_daemon)
    groups = action.task_vars["groups"]
    names = group_names(action.given, groups)
    is_manager = "central_manager" in kinds_of(action.task_vars, names)
    return action.wanted.fill(
        Request,
        "shared_port",
        state=action.account.state,
        program=program,
        version=version,
        needs_broker=action.wanted.pool_collector_ccb and action.own_kinds() == ["worker"],
        workers=members_of(names, groups)["worker"] if is_manager else [],
    )


def _packed_daemon() -> list[str]:
    content, version = build_daemon_file()
    return [base64.b64encode(zlib.compress(content)).decode(), version]


def _steps_after(action: NodeAction, answer: Answer) -> list[str]:
    _take_in(action, cast("Result", answer["result"]))
    return ["shared_port"]


def _take_in(action: NodeAction, result: Result) -> None:
    STAGED.put(result["staged"], action.host)
    action.account.put_off.pop("shared_port", None)
    if result["is_put_off"]:
        action.account.put_off["shared_port"] = "the daemon is as it was. Run again, as noted."
    elif result["needs_restart"]:
        action.account.put_off["shared_port"] = "restart HTCondor, as noted."


def _change(action: NodeAction) -> dict[str, object]:
    limit = action.given.shared_port_timeout
    with action.waiting(f"for HTCondor's daemons to answer, up to {limit} s at each step"):
        result = action.call("shared_port", _request(action), Result)
    _take_in(action, result)
    return {"needs_proof": result["moved"] and "smoke" not in action.account.parts}


PART = Part(_request, _steps_after, {"shared_port": _change})
