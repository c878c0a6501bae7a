"""The evidence that health gathered on a real pool, kept so that the rules can be run on it again.

With POOLNET_LAB_RECORD=1, the scenario `faults` writes it to tests/replay/recordings/.
"""

from __future__ import annotations

import base64
import functools
import json
import lzma
import os
import pickle
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health import (
    evidence,
    for_the_pool,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet import report
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.results import (
    no_result,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render import data

from .health import fleet
from .image import HTCONDOR
from .playbooks import PROJECT, Run
from .pool import STATE

FOLDER = PROJECT / "tests/replay/recordings"
DAEMON = os.environ.get("POOLNET_LAB_DAEMON", "").strip().lower() or "ours"
Recording = dict[str, Any]  # the pool's members, and each host's result with its evidence

# These go on the end of a copy of the project's files, and change no verdict.
_ADDED = {
    "module_utils/_pool_health/for_the_pool.py": """
import base64, pickle
def diagnosis_of(evidence, *more, real=diagnosis_of):
    return real(evidence, *more) | {"evidence": base64.b64encode(pickle.dumps(evidence)).decode()}
""",
    "plugin_utils/_work/health.py": """
import json
def build_report(members, results, now, inventory, accepted, real=build_report):
    Path("seen.json").write_text(json.dumps([members, results, inventory]))
    return real(members, results, now, inventory, accepted)
""",
}


class Look(NamedTuple):
    run: Run
    report: dict[str, Any]
    recording: Recording


def look(*options: str) -> Look:
    """Run health.yml with its default settings. A replay must give just what it gave."""
    run, written = fleet(*options, folder=_recording_copy())
    members, results, inventory = json.loads((_recording_copy() / "seen.json").read_text())
    for result in results.values():
        if found := result["diagnosis"]:
            gathered = pickle.loads(base64.b64decode(found["evidence"]))  # noqa: S301 - our own
            result["diagnosis"] = {name: found[name] for name in ("roster", "clock")}
            result["evidence"] = msgspec.to_builtins(gathered, order="deterministic")
    recording = json.loads(json.dumps({"members": members, "results": results, "at": inventory}))
    # The collector's ads are in no recording.
    from_nodes = [each for each in written["causes"] if each["id"] != "closed_by_policy"]
    if replay(recording)["causes"] != from_nodes:
        raise AssertionError(f"a replay gives {replay(recording)['causes']}\n{run.output}")
    return Look(run, written, recording)


def replay(recording: Recording) -> dict[str, Any]:
    """What pool-health.json would hold, by the rules as they are now."""
    results = {}
    for host, result in recording["results"].items():
        results[host] = no_result("") | result
        if result["diagnosis"]:
            gathered = msgspec.convert(result["evidence"], evidence.Evidence, str_keys=True)
            diagnosis = for_the_pool.diagnosis_of(gathered) | result["diagnosis"]
            results[host]["diagnosis"] = json.loads(json.dumps(diagnosis))
    built = report.build_report(recording["members"], results, 0, recording["at"])
    return dict(json.loads(data.render_json(built)))


def keep(name: str, **parts: object) -> None:
    keep_in(f"{HTCONDOR}-{DAEMON}", name, parts)


def keep_in(folder: str, name: str, parts: object) -> None:
    if os.environ.get("POOLNET_LAB_RECORD"):
        path = FOLDER / folder / f"{name}.json.xz"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(lzma.compress(json.dumps(parts).encode()))


def kept(pool: str, name: str) -> dict[str, Any]:
    return dict(json.loads(lzma.decompress((FOLDER / pool / f"{name}.json.xz").read_bytes())))


@functools.cache
def _recording_copy() -> Path:
    copy, unneeded = STATE / "recording", shutil.ignore_patterns(".*", "tests", "__pycache__")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(PROJECT, copy, symlinks=True, ignore=unneeded)
    for name, code in _ADDED.items():
        with (copy / "plugins" / name).open("a") as source:
            source.write(code)
    return copy
