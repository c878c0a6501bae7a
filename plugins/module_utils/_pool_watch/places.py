"""Where the watcher's files are on a node."""

from __future__ import annotations

from pathlib import Path

UNIT = "poolnet-watch.service"
UNIT_FILE = Path("/etc/systemd/system", UNIT)
PROGRAM = Path("/usr/local/bin/poolnet-health")
STORE = Path("/var/lib/poolnet-watch/record.sqlite")
AD = Path("/run/poolnet-watch/ad")  # which the startd reads
