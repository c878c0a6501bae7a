"""Paragraphs for a terminal."""

from __future__ import annotations

import textwrap

from ..logs.stamps import in_this_zone

_WIDTH = 100


def wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(
        in_this_zone(text),
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=f"{indent}  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
