"""Hands off a client for a worker that may not open the endpoint's socket on disk."""

from __future__ import annotations

import os
import socket

from ..._cedar.request import is_endpoint_name
from ..shared.channel import Message, rights
from ..shared.counters import Snapshot, counts_for, kind_of
from ..shared.passed_socket import CARRIER, LINK_TYPE, PASS_SOCK, audit_record
from .audit_log import audit
from .log import Log
from .privileges import as_root


def pass_as_root(folder: bytes, request: Message, snapshot: Snapshot, audit_log: Log) -> None:
    """Pass a client to a socket on disk that the condor account may not open, as stock does."""
    name, descriptor = str(request["endpoint"]).encode(), request["descriptor"]
    counts = counts_for(snapshot, kind_of(name))
    if descriptor is None:
        counts["refused"] += 1
        return
    with socket.socket(fileno=descriptor) as client:
        if is_endpoint_name(name):
            counts[_pass(os.path.join(folder, name), client, audit_log)] += 1


def _pass(path: bytes, client: socket.socket, audit_log: Log) -> str:
    try:
        with socket.socket(socket.AF_UNIX, LINK_TYPE) as link:
            with as_root():
                link.connect(path)
            link.send(PASS_SOCK)
            link.sendmsg(CARRIER, rights(client.fileno()))
            audit(audit_log, audit_record(link, client))
    except BlockingIOError:
        return "refused"
    except OSError:
        return "absent"
    return "handed_off"
