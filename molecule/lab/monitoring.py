"""Debian's node exporter on each node, and its Prometheus on the gate."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .playbooks import PROJECT
from .podman import LabError, container, podman, shell, wait_for, write
from .pool import GATE, POOL

TEXTFILES = "/var/lib/textfiles"
FILES = PROJECT / "roles/pool_watch/files"
_ASK = """
import sys, urllib.parse, urllib.request
path, *pairs = sys.argv[1:]
body = urllib.parse.urlencode(dict(each.split("=", 1) for each in pairs))
print(urllib.request.urlopen(f"http://127.0.0.1:9090/api/v1/{path}?{body}").read().decode())
"""


def _start(node: str, program: str, *options: str) -> None:
    folder = Path(os.environ["POOLNET_TOOLS"], program)
    subprocess.run([PROJECT / "tools/unpack-program", folder, program], check=True)
    podman("cp", str(folder / "usr/bin" / program), f"{container(node)}:/opt/{program}")
    shell(
        node,
        f"systemd-run -q --collect --unit=monitor --uid=nobody /opt/{program} {' '.join(options)}",
    )


@contextlib.contextmanager
def monitored() -> Iterator[None]:
    for node in POOL:
        shell(node.name, f"install -d -o nobody {TEXTFILES}")
        only = ("--collector.disable-defaults", "--collector.textfile")
        _start(
            node.name,
            "prometheus-node-exporter",
            *only,
            f"--collector.textfile.directory={TEXTFILES}",
        )
    settings = {
        "global": {"scrape_interval": "3s", "evaluation_interval": "3s"},
        "rule_files": ["/opt/alerts.yml"],
        "scrape_configs": [
            {"job_name": "node", "static_configs": [{"targets": [f"{n.ipv4}:9100" for n in POOL]}]}
        ],
    }
    write(GATE.name, "/opt/prometheus.yml", json.dumps(settings))
    write(GATE.name, "/opt/alerts.yml", (FILES / "alerts.yml").read_text())
    write(GATE.name, "/opt/ask.py", _ASK)
    _start(
        GATE.name,
        "prometheus",
        "--config.file=/opt/prometheus.yml",
        "--storage.tsdb.path=/tmp/data",
    )
    wait_for("Prometheus to scrape", _is_scraping)
    try:
        yield
    finally:
        for node in (*POOL, GATE):
            shell(node.name, "systemctl stop monitor")


def _is_scraping() -> bool:
    with contextlib.suppress(LabError):
        return len(ask("query", query="up == 1")["result"]) == len(POOL)
    return False


def ask(path: str, **parameters: object) -> Any:  # noqa: ANN401
    words = "\n".join([path, *(f"{name}={value}" for name, value in parameters.items())])
    return json.loads(shell(GATE.name, r"xargs -d '\n' python3 /opt/ask.py", stdin=words))["data"]
