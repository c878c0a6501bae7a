"""The audit log's lines. The supervisor writes them, since naming an executable needs root."""

from __future__ import annotations

import os

from ..shared.channel import Message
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
