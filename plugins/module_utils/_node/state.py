"""What a role must remember on a node to undo its work. Later releases read every format."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from .changes import read_bytes, store
from .errors import NodeError

STATE_FOLDER = Path("/var/lib/poolnet")
State = TypeVar("State")


class DamagedStateError(NodeError):
    """The file is there, and no release wrote it so."""


def load_state(path: Path, readers: Mapping[int, Callable[[Any], State]]) -> State | None:
    """Read the file with the reader for its format. None if there is no file."""
    content = read_bytes(path)
    if content is None:
        return None
    try:
        stored = json.loads(content)
        if stored["format"] > max(readers):
            raise NodeError(
                f"{path} is from a newer release of poolnet.htcondor; use that release."
            )
        return readers[stored["format"]](stored)
    except (ValueError, KeyError, TypeError):
        raise DamagedStateError(
            f"{path} is damaged. Restore it, or delete it and lose the record of what came before."
        ) from None


def save_state(path: Path, format_number: int, fields: Mapping[str, object] | None) -> None:
    stored = fields and {**fields, "format": format_number}
    text = json.dumps(stored, indent=1) + "\n" if stored else None
    if text is None or read_bytes(path) != text.encode():
        store(path, text, 0o600)
