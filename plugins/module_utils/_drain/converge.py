"""One step in restarting a worker, or in taking it out of the pool."""

from __future__ import annotations

from .._condor.layout import master_config
from .._condor.master import find_master
from .._node.changes import Changes
from .interface import Request, Result
from .remote import see_off, send_off
from .server import let_go
from .worker import Worker


def converge(request: Request, changes: Changes) -> Result:
    result = Result(is_draining=False, jobs=0, answering=[], busy=[], silent=[], found={})
    config = master_config()
    master = find_master(config)
    if request["step"] == "let_go":
        let_go(request, config, changes, result)
    elif request["step"] == "send_off":
        result["found"] = send_off(request, changes)
    elif request["step"] == "see_off":
        result["busy"] = see_off(request, changes)
    elif config:
        worker = Worker(request, config, master, changes)
        result["is_draining"] = getattr(worker, request["step"])()
        result["jobs"] = worker.jobs()
    return result
