"""What /proc says about a process."""

import contextlib
import os
import re
import time
from pathlib import Path


def eventually(check, seconds=30):
    """Wait until `check` returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)
    return result


def field(pid, name, file="status"):
    return re.search(rf"^{name}:\s*(.*)", Path(f"/proc/{pid}/{file}").read_text(), re.M)[1]


def is_running(pid):
    with contextlib.suppress(OSError):
        return not field(pid, "State").startswith("Z")
    return False


def children(pid):
    with contextlib.suppress(OSError):
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    return []


def name_of(pid):
    with contextlib.suppress(OSError):
        return field(pid, "Name")
    return ""


def cpu_seconds(pid):
    process_clock = ~pid << 3 | 2  # what clock_getcpuclockid() returns
    return time.clock_gettime(process_clock)


def descriptor_count(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))
