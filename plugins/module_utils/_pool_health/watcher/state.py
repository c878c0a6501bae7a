"""The few facts of a host that cost little to read, and whose change calls for a diagnosis."""

from __future__ import annotations

import contextlib
import os

from .targets import Targets

_NEARLY_FULL = 0.8
_DESCRIPTORS = 0.64


def state_of(targets: Targets) -> tuple[object, ...]:
    return (
        *(_process(each.pid, each.descriptor_limit) for each in targets.daemons),
        *map(_last_change, targets.files),
        os.path.exists(targets.ad_file),
        _numbers("net/core/somaxconn"),
        _is_nearly_full(*_numbers("fs/file-nr")[::2]),
        _is_nearly_full(
            *_numbers("net/netfilter/nf_conntrack_count"),
            *_numbers("net/netfilter/nf_conntrack_max"),
        ),
    )


def resolver_state() -> list[int]:
    return [_last_change(f"/etc/{each}") for each in ("hosts", "resolv.conf", "nsswitch.conf")]


def is_outdated(targets: Targets) -> bool:
    """Whether a daemon has ended, stopped or resumed since the diagnosis."""
    return any(
        _process(each.pid, 0) != ("stopped" if each.is_stopped else "running")
        for each in targets.daemons
    )


def is_stopped(pid: int) -> bool:
    return _process(pid, 0) == "stopped"


def _process(pid: int, descriptor_limit: int) -> str:
    status = _read(f"/proc/{pid}/stat").rpartition(b") ")[2][:1]
    if status in b"ZT":
        return "stopped" if status == b"T" else "gone"
    with contextlib.suppress(OSError):
        # From Linux 6.2 on, the folder's size is the count.
        count = os.stat(f"/proc/{pid}/fd").st_size or len(os.listdir(f"/proc/{pid}/fd"))
        if count >= _DESCRIPTORS * descriptor_limit > 0:
            return "short of descriptors"
    return "running"


def _last_change(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0


def _is_nearly_full(used: int = 0, limit: int = 0) -> bool:
    return used >= _NEARLY_FULL * limit > 0


def _numbers(key: str) -> tuple[int, ...]:
    return tuple(map(int, _read(f"/proc/sys/{key}").split()))


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", 0) as file:
            return file.read(1024)
    except OSError:
        return b""
