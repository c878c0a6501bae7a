"""Finds the variable of ours that a name misspells. Users may have their own with our prefixes."""

from __future__ import annotations

import difflib
import functools
import re
from typing import NamedTuple

from .variables import SPECS

_PREFIX = re.compile("poolnet_|shared_port_|pool_(collector|firewall|health|smoke|sysctl|watch)_")
# HTCondor has settings that begin so, and a role that installs it may have them as variables.
_SHARED_PREFIX = "shared_port_"


class Guess(NamedTuple):
    name: str
    is_certain: bool


@functools.cache
def probably_meant(written: str) -> Guess | None:
    if written in SPECS or written.startswith("_"):
        return None
    name = written.lower().replace("-", "_")
    prefix, rest = _split(name)
    near = difflib.get_close_matches(name, SPECS, 1, 0 if prefix else 0.9)
    if near and _is_typo(name, near[0]):
        return Guess(near[0], is_certain=True)
    if prefix in {"", _SHARED_PREFIX}:
        return None
    if cousin := next((each for each in SPECS if _split(each)[1] == rest), None):
        return Guess(cousin, is_certain=True)
    return Guess(near[0], is_certain=False)


def _is_typo(name: str, ours: str) -> bool:
    """A few wrong letters are a typo. One more word, such as `gpu`, makes the user's own name."""
    wrong_letters = sum(step[0] != " " for step in difflib.ndiff(name, ours))
    return wrong_letters <= 3 and not set(name.split("_")) > set(ours.split("_"))


def _split(name: str) -> tuple[str, str]:
    found = _PREFIX.match(name)
    return (found[0], name[found.end() :]) if found else ("", name)
