"""Whether the node has booted, and the state of its units."""

from __future__ import annotations

from pathlib import Path

from .commands import attempt


def has_systemd() -> bool:
    """False while an image is being built."""
    return Path("/run/systemd/system").is_dir()


def is_running(unit: str) -> bool:
    return attempt("systemctl", "is-active", unit).returncode == 0


def is_enabled(unit: str) -> bool:
    return attempt("systemctl", "is-enabled", unit).returncode == 0
