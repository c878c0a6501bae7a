"""Where the watcher's files are on a node."""

from __future__ import annotations

from pathlib import Path

UNIT = "poolnet-watch.service"
UNIT_FILE = Path("/etc/systemd/system", UNIT)
PROGRAM = Path("/usr/local/bin/poolnet-health")
STORE = Path("/var/lib/poolnet-watch/record.sqlite")
AD = Path("/run/poolnet-watch/ad")  # which the startd reads
GATE_AD = AD.with_name("gate")  # and this too, where the gate is on
KEPT_OPEN = AD.with_name("kept-open")  # While it is there, the gate does not close.
LISTS = Path("/etc/poolnet-watch.json")
