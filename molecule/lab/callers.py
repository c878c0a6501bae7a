"""Callers that no inventory lists, and one that watches a node's port while something changes."""

from __future__ import annotations

import contextlib
import json
from collections import Counter
from collections.abc import Iterator

from .podman import shell, wait_for, write
from .pool import GATE

_NEIGHBOUR_FILE = "/etc/condor/config.d/99-neighbour.config"
_NEIGHBOUR = f"""\
CONDOR_HOST = {GATE.hostname}
DAEMON_LIST = MASTER COLLECTOR STARTD
NETWORK_INTERFACE = *
BIND_ALL_INTERFACES = True
use security:get_htcondor_idtokens
ALLOW_DAEMON = *
BASE_CGROUP =
RUNBENCHMARKS = False
"""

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


def monitor_is_served() -> bool:
    """The gate runs condor_status, with no credential."""
    query = "_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS=ANONYMOUS timeout 20 condor_status"
    query += " -pool cm.pool.test -af Machine"
    return "worker1" in shell(GATE.name, query, check=False)


@contextlib.contextmanager
def neighbouring_pool() -> Iterator[None]:
    """The gate is a whole pool of its own."""
    write(GATE.name, _NEIGHBOUR_FILE, _NEIGHBOUR)
    shell(GATE.name, "systemctl start condor")
    try:
        wait_for("its slot", lambda: shell(GATE.name, "condor_status -af Name", check=False))
        yield
    finally:
        shell(GATE.name, f"systemctl stop condor; rm {_NEIGHBOUR_FILE}")


def call_as_a_blocked_schedd(node: str, address: str) -> str:
    """Try after try, each on a new socket. Returns how the last one ended."""
    call = f"nc -nvzw 1 {address} 9618 2>&1 | grep -v 'timed out'"
    tries = f"for n in $(seq 7); do {call} && break; done"
    said = shell(node, tries, user="condor", check=False)
    return next((each for each in ("succeeded", "refused") if each in said), "timed out")
