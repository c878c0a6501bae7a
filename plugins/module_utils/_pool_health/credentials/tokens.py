"""Finds the token that a daemon presents. Nothing but its issuer and its end date is kept."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..._condor.config import Config
from ..._node.changes import read_text, stat_of_file

_EXCLUDED = "LOCAL_CONFIG_DIR_EXCLUDE_REGEXP"
TOKEN_SETTINGS = ("SEC_TOKEN_DIRECTORY", "SEC_TOKEN_SYSTEM_DIRECTORY", _EXCLUDED)
NEVER = 253402300799  # the last second that a date can show


class Token(NamedTuple):
    file: Path
    issuer: str
    key: str  # the name of the one that signed it
    end: int


def token_folder(config: Config) -> Path:
    return Path(config.text("SEC_TOKEN_DIRECTORY") or config.text("SEC_TOKEN_SYSTEM_DIRECTORY"))


def read_tokens(config: Config, daemon: str) -> list[Token]:
    """In the order in which that daemon tries them."""
    folder = token_folder(config)
    try:
        excluded = re.compile(config.text(_EXCLUDED, "^$"))
    except re.error:
        raise config.invalid(_EXCLUDED, "a pattern that Python reads too") from None
    files = sorted(folder.iterdir()) if folder.is_absolute() and folder.is_dir() else []
    files.sort(key=lambda each: not is_requested_by(daemon, each))
    return [
        token
        for file in files
        if not excluded.search(file.name) and _is_private(file)
        for token in _tokens_in(file)
    ]


def is_requested_by(daemon: str, file: Path) -> bool:
    return file.name.lower() == f"{daemon}_auto_generated_token"


def presented(tokens: Sequence[Token], issuer: str) -> Token | None:
    """The first for a key that the other end has, even if it has expired and a later one has not.

    Which keys that end has is not known here, so the key whose token lasts longest is assumed.
    """
    firsts = {each.key: each for each in reversed(tokens) if each.issuer == issuer}
    return max(firsts.values(), key=lambda each: each.end, default=None)


def _is_private(file: Path) -> bool:
    """HTCondor passes over a file that others may read, or that is another account's."""
    status = stat_of_file(file)
    return bool(status and not status.st_mode & 0o077 and status.st_uid in {0, os.geteuid()})


def _tokens_in(file: Path) -> Iterator[Token]:
    for line in map(str.strip, read_text(file).splitlines()):
        with contextlib.suppress(ValueError, KeyError, TypeError, OverflowError, RecursionError):
            header, claims = (
                json.loads(base64.urlsafe_b64decode(part + "==")) for part in line.split(".")[:2]
            )
            if not line.startswith("#") and claims["sub"]:
                end = max(0, min(NEVER, int(claims.get("exp", NEVER))))
                yield Token(file, str(claims["iss"]), str(header["kid"]), end)
