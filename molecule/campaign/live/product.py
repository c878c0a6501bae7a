"""The product under test, used only as its manual says."""

from __future__ import annotations

import base64
import json
import shutil
import subprocess
import time
from datetime import datetime, timezone
from typing import Any

from lab.playbooks import PROJECT, play
from lab.podman import LabError, shell
from lab.pool import STATE

from ..plan import Host
from ..recording import Story

WORKING_TREE = "tree"
_COPY = STATE / "product"
_PARTS = ("collections", "galaxy.yml", "meta", "playbooks", "plugins", "roles")
_RECORD = "/var/lib/poolnet-watch/record.sqlite"
_DUMP = f"""
import base64, sqlite3
print(base64.b64encode(sqlite3.connect("file:{_RECORD}?mode=ro", uri=True).serialize()).decode())
"""


def name_of(revision: str) -> str:
    if revision == WORKING_TREE:
        is_edited = _git("status", "--porcelain", *_PARTS)
        return _git("describe", "--always").decode().strip() + ("-dirty" if is_edited else "")
    return _git("rev-parse", "--short", "--verify", f"{revision}^{{commit}}").decode().strip()


def install(revision: str, service: Host, *, has_gate: bool) -> None:
    """From a copy, so that the tree may be edited while a campaign runs."""
    if revision == WORKING_TREE:
        unneeded = shutil.ignore_patterns(".*", "__pycache__", "dist", "molecule", "tests")
        shutil.copytree(PROJECT, _COPY, symlinks=True, ignore=unneeded)
    else:
        _COPY.mkdir()
        subprocess.run(["tar", "-xC", _COPY], input=_git("archive", revision, *_PARTS), check=True)
    if "pool_watch_needs" in (_COPY / "meta/variables.yml").read_text():
        fetch = 'regexp("http://", TARGET.TransferInput)'
        need = {"service": f"http://{service.hostname}/data", "jobs": fetch}
        (STATE / "group_vars").mkdir()
        variables = {"pool_watch_needs": [need], "pool_watch_gate": has_gate}
        (STATE / "group_vars/all.json").write_text(json.dumps(variables))
    _play("site")


def change(host: Host) -> None:
    """Swaps a worker's shared port daemon where that is possible, and restarts its watcher."""
    daemon = "auto" if host.is_stock else "stock"
    _play("site", f"--limit={host.name}", shared_port_implementation=daemon, pool_watch_keep_days=7)


def incidents(since: float) -> list[dict[str, Any]]:
    _play(
        "health",
        pool_health_since=datetime.fromtimestamp(int(since), timezone.utc).isoformat(),
        pool_health_fail_on="never",
        pool_health_report_folder=str(STATE),
    )
    return list(json.loads((STATE / "pool-health.json").read_text())["incidents"])


def story(submit: str, job: str) -> Story:
    asked = time.time()
    told = shell(submit, f"poolnet-health job {job} --json", check=False)
    return Story(submit, job, asked, json.loads(told or "{}"))


def record(host: Host) -> bytes:
    return base64.b64decode(shell(host.name, "python3", stdin=_DUMP, check=False))


def _play(name: str, *options: str, **variables: Any) -> None:  # noqa: ANN401 - as for play
    play(f"playbooks/{name}.yml", "--forks=10", *options, folder=_COPY, **variables)


def _git(*arguments: str) -> bytes:
    done = subprocess.run(["git", *arguments], cwd=PROJECT, capture_output=True, check=False)
    if done.returncode:
        raise LabError(f"git {' '.join(arguments)} failed: {done.stderr.decode().strip()}")
    return done.stdout
