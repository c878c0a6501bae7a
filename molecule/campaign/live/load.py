"""How hard the machine worked, since a starved one causes faults of its own."""

from __future__ import annotations

import os
import statistics
import threading
import time

from ..recording import Load


def measure(stop: threading.Event) -> Load:
    loads, stalls = [os.getloadavg()[0]], [0.0]
    before = time.monotonic()
    while not stop.wait(1):
        stalls.append(time.monotonic() - before - 1)
        before = time.monotonic()
        loads.append(os.getloadavg()[0])
    return Load(os.cpu_count() or 0, statistics.mean(loads), max(loads), max(stalls))
