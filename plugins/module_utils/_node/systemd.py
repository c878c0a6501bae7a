"""Whether the node has booted."""

from __future__ import annotations

from pathlib import Path


def has_systemd() -> bool:
    """False while an image is being built."""
    return Path("/run/systemd/system").is_dir()
