"""All that health may ask of the firewall. Nothing here changes a rule."""

from __future__ import annotations

from . import fail_fast, record
from .detect import BACKENDS
from .fail_fast import refused_peers
from .record import read_record
from .state import load_kept

__all__ = ["drift", "load_kept", "read_record", "refused_peers"]


def drift() -> list[str]:
    return [
        *_rules_drift(),
        *["the fail-fast rules are not in force"] * fail_fast.has_drifted(),
        *["refused callers are not being recorded"] * record.has_drifted(),
    ]


def _rules_drift() -> list[str]:
    kept = load_kept()
    if not kept or not kept.fingerprint:  # none, or staged for the next boot
        return []
    backend = BACKENDS[kept.backend]
    if backend.is_usable() and backend.fingerprint(kept.rules) == kept.fingerprint:
        return []
    return [f"the {backend.name} rules in force are not the ones deployed"]
