"""Words for counts and for long lists, and other programs' text made safe to show."""

from __future__ import annotations

import re
from collections.abc import Iterable

_LONGEST_QUOTE = 500
# The cookie or a key, even cut short; a token; the secret end of a claim id.
_SECRET = re.compile(r"[0-9a-fA-F]{20,}|eyJ[\w.-]{10,}|(?<=#)\[\S+")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e]")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def name_a_few(items: Iterable[str], most: int, separator: str = ", ") -> str:
    """The first few, and a count of the rest. A single one more is named, not counted."""
    listed = list(items)
    if len(listed) <= most + 1:
        return separator.join(listed)
    return f"{separator.join(listed[:most])} and {len(listed) - most:,} more"


def short_name(host: str) -> str:
    """Without its domain. An address stays whole."""
    return re.sub(r"^([a-z][^.]*)\..*", r"\1", host.lower())


def printable(text: str) -> str:
    return _CONTROL.sub(" ", _SECRET.sub("<hidden>", text)).strip()[:_LONGEST_QUOTE]
