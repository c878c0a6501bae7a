"""Words for counts and for long lists."""

from __future__ import annotations

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def name_a_few(items: Iterable[str], most: int, separator: str = ", ") -> str:
    """The first few, and a count of the rest. A single one more is named, not counted."""
    listed = list(items)
    if len(listed) <= most + 1:
        return separator.join(listed)
    return f"{separator.join(listed[:most])} and {len(listed) - most:,} more"
