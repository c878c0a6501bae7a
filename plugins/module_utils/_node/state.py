"""What a role must remember on a node to undo its work. Later releases read every format."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .changes import read_bytes, store
from .errors import NodeError

STATE_FOLDER = Path("/var/lib/poolnet")
FORMAT = 1


def load_state(path: Path) -> dict[str, Any]:
    content = read_bytes(path)
    if content is None:
        return {}
    try:
        state: dict[str, Any] = json.loads(content)
        known = state["format"] == FORMAT
    except (ValueError, KeyError, TypeError):
        raise NodeError(
            f"{path} is damaged. Restore it, or delete it and lose the record of what came before."
        ) from None
    if not known:
        raise NodeError(f"{path} is from a newer release of poolnet.htcondor; use that release.")
    return state


def save_state(path: Path, state: dict[str, Any] | None) -> None:
    text = None if state is None else json.dumps({**state, "format": FORMAT}, indent=1) + "\n"
    if read_bytes(path) != (text and text.encode()):
        store(path, text, 0o600)
