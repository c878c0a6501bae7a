"""Watches a node's port and ad file, far more often than jobs would, while something changes."""

from __future__ import annotations

import contextlib
import json
from collections import Counter
from collections.abc import Iterator

from .podman import shell, wait_for, write

# It starts a call to the master every 20 ms, from the node itself, for ten minutes at most.
_CALLER = r"""
import collections, json, os, re, socket, struct, subprocess, threading, time
def setting(name): return subprocess.check_output(["condor_config_val", name], text=True).strip()
def message(body): return struct.pack(">BI", 1, len(body)) + body
ad_file = setting("SHARED_PORT_DAEMON_AD_FILE")
host, port = re.search(r"<([\d.]+):(\d+)", open(ad_file).read()).groups()
master = re.search(rb"sock=(\w+)", open(setting("MASTER_ADDRESS_FILE"), "rb").read())[1]
request = message(struct.pack(">q", 75) + master + b"\0caller\0" + struct.pack(">qq", -1, 0))
outcomes, calls = [], []
def call():
    try:
        with socket.create_connection((host, int(port)), 120) as link:
            link.sendall(request + message(struct.pack(">q", 60045)))
            outcomes.append("answered" if link.recv(21) else "closed")
    except OSError as error:
        outcomes.append(type(error).__name__)
end = time.monotonic() + 600
open("/root/calling", "w").close()
while os.path.exists("/root/calling") and time.monotonic() < end:
    calls.append(threading.Thread(target=call))
    calls[-1].start()
    if not os.path.exists(ad_file):
        outcomes.append("no ad file")
    time.sleep(0.02)
for each in calls:
    each.join()
json.dump(collections.Counter(outcomes), open("/root/outcomes", "w"))
"""


@contextlib.contextmanager
def calling(node: str) -> Iterator[Counter[str]]:
    """Yield a count of the outcomes, which is filled in when the block ends."""
    outcomes: Counter[str] = Counter()
    write(node, "/root/caller.py", _CALLER)
    shell(node, "rm -f /root/outcomes; systemd-run --quiet --collect python3 /root/caller.py")
    wait_for("the caller", lambda: shell(node, "ls /root/calling", check=False))
    try:
        yield outcomes
    finally:
        shell(node, "rm /root/calling")
    wait_for("the last calls", lambda: shell(node, "cat /root/outcomes", check=False), 180)
    outcomes.update(json.loads(shell(node, "cat /root/outcomes")))
