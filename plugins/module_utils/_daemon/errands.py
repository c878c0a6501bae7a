"""What a worker asks the supervisor to do, because it could block or needs root."""

from __future__ import annotations

import os
import socket

from .._cedar.request import is_endpoint_name
from .channel import Message, rights
from .counters import Snapshot, counts_for, kind_of
from .courier import CARRIER, LINK_TYPE, PASS_SOCK, audit_record
from .log import Log
from .privileges import as_root

_MAX_COMMAND_LINE = 1024


def audit(log: Log, record: Message) -> None:
    """Log who received a connection through a socket on disk, in the stock daemon's words."""
    process = f"/proc/{int(record['pid'])}"
    try:
        with as_root():
            executable = os.readlink(f"{process}/exe")
    except OSError:
        executable = "(readlink failed)"
    try:
        with open(f"{process}/cmdline", encoding="utf-8", errors="replace") as arguments:
            command = arguments.read(_MAX_COMMAND_LINE).replace("\0", " ").strip()
    except OSError:
        command = "(unable to read cmdline)"
    log.write(
        f"Forwarding connection to PID = {record['pid']}, UID = {record['uid']},"
        f" GID = {record['gid']} [executable '{executable}'; command line '{command}']"
        f" via {record['path']} from {record['peer'].strip('<>')}."
    )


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
