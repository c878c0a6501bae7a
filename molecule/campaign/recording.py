"""All that one campaign leaves behind, in one small file."""

from __future__ import annotations

import lzma
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from .plan import Act, Plan

FORMAT = 1


class RecordingError(Exception):
    """The file cannot be replayed."""


class _Version(Struct):
    format: int


class Caused(Struct, frozen=True):
    """An act as it really went, by the clock that all nodes share."""

    act: Act
    began: float
    ended: float
    job: str = ""  # the one that was held, removed or preempted
    error: str = ""


class Load(Struct, frozen=True):
    cores: int
    mean: float  # of the load average
    peak: float
    longest_stall: float  # by which a sleep of one second overran


class Story(Struct, frozen=True):
    submit: str
    job: str
    asked: float
    told: dict[str, Any]  # by `poolnet-health job --json`


class Recording(Struct, frozen=True):
    format: int
    plan: Plan
    product: str
    is_first_try: bool
    load: Load
    began: float
    ended: float  # when the report was asked for
    caused: list[Caused]
    event_logs: dict[str, str]  # by the submit node
    incidents: list[dict[str, Any]]  # as in pool-health.json
    stories: list[Story]
    records: dict[str, bytes]  # the watchers' own files, which only a replay's engine reads


def save(recording: Recording, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(lzma.compress(msgspec.msgpack.encode(recording), preset=9))


def load(path: Path) -> Recording:
    try:
        packed = lzma.decompress(path.read_bytes())
        if (found := msgspec.msgpack.decode(packed, type=_Version).format) != FORMAT:
            raise RecordingError(f"{path} has format {found}, and this tree reads format {FORMAT}")
        return msgspec.msgpack.decode(packed, type=Recording)
    except (lzma.LZMAError, msgspec.DecodeError) as error:
        raise RecordingError(f"{path} is no recording of a campaign: {error}") from None
