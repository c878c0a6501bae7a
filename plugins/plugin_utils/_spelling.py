"""Finds the variable of ours that a name misspells. Users may have their own with our prefixes."""

from __future__ import annotations

import difflib
import functools
import re
from typing import NamedTuple

from ._variables import READERS

_PREFIX = re.compile("poolnet_|shared_port_|pool_(firewall|health|smoke|sysctl)_")
# HTCondor has settings that begin so, and a role that installs it may have them as variables.
_SHARED_PREFIX = "shared_port_"


class Guess(NamedTuple):
    name: str
    is_certain: bool


@functools.cache
def probably_meant(written: str) -> Guess | None:
    if written in READERS or written.startswith("_"):
        return None
    name = written.lower().replace("-", "_")
    prefix, rest = _split(name)
    siblings = {_split(each)[1]: each for each in READERS if _split(each)[0] == prefix}
    if near := difflib.get_close_matches(rest, siblings, 1, 0.75):
        return Guess(siblings[near[0]], is_certain=True)
    if near := difflib.get_close_matches(name, READERS.keys() - siblings.values(), 1, 0.9):
        return Guess(near[0], is_certain=True)
    if prefix in {"", _SHARED_PREFIX}:
        return None
    if cousin := next((each for each in READERS if _split(each)[1] == rest), None):
        return Guess(cousin, is_certain=True)
    return Guess(difflib.get_close_matches(name, READERS, 1, 0)[0], is_certain=False)


def _split(name: str) -> tuple[str, str]:
    found = _PREFIX.match(name)
    return (found[0], name[found.end() :]) if found else ("", name)
