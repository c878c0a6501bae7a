"""What we have written into HTCondor's configuration, and what of it the master has yet to read."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

from .._node.changes import RUN_FOLDER, read_bytes, read_text, store
from .._node.state import STATE_FOLDER, load_state, save_state

PREFIX = "90-poolnet-"
# There from before a setting is written until the master has read it, so that a run that is
# interrupted in between is finished by the next. It lists the keys that we have changed.
RECONFIGURE_DUE = RUN_FOLDER / "reconfigure-due"
RECORD = STATE_FOLDER / "dropins.json"
DELETED = "has been deleted"
BESIDE_ANOTHER_TOOL = (
    f"If a tool of yours purges HTCondor's folder, have it spare {PREFIX}*, as with `ignore =>"
    f" '{PREFIX}*'` in Puppet. Or have it write `LOCAL_CONFIG_DIR = /etc/condor/poolnet.d` into"
    " one of its files there, run condor_reconfig, and site.yml uses that folder."
)


class _Format1(TypedDict):
    files: dict[str, str]  # the SHA-256 of each


def is_ours(source: str) -> bool:
    """Of a setting. The check of our daemon's file is a source too."""
    return any(mark in source for mark in (f"/{PREFIX}", f"{RUN_FOLDER}/", "echo POOLNET_"))


def file_of(source: str) -> Path:
    return Path(source.partition(", line ")[0])


def assignments(text: str) -> dict[str, str]:
    return dict(re.findall(r"^([\w.-]+) = (.*)$", text, re.MULTILINE))


def due_keys() -> set[str]:
    return set(read_text(RECONFIGURE_DUE).split())


def mark_due(keys: Iterable[str]) -> None:
    store(RECONFIGURE_DUE, "\n".join(sorted(due_keys() | set(map(str.upper, keys)))))


def recorded() -> dict[Path, str]:
    return load_state(RECORD, {1: _read}) or {}


def record(path: Path) -> None:
    """As it is now."""
    files = {str(each): digest for each, digest in (recorded() | {path: _digest(path)}).items()}
    # One of that name in another folder has been purged, and this one takes its place.
    kept = {
        k: v
        for k, v in sorted(files.items())
        if v and (k == str(path) or Path(k).name != path.name)
    }
    save_state(RECORD, 1, _Format1(files=kept) if kept else None)


def is_recorded(path: Path) -> bool:
    return recorded().get(path, "") == _digest(path)


def tampered() -> list[str]:
    """What others have done to our files."""
    return [
        f"{path} {'has been edited' if path.exists() else DELETED}"
        for path, digest in recorded().items()
        if _digest(path) != digest
    ]


def _read(stored: _Format1) -> dict[Path, str]:
    return {Path(path): digest for path, digest in dict(stored["files"]).items()}


def _digest(path: Path) -> str:
    content = read_bytes(path)
    return "" if content is None else hashlib.sha256(content).hexdigest()
