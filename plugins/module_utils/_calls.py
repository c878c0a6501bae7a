"""What the private modules are asked, and what they answer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict

from ._node.changes import Change


class Calls(TypedDict):
    requests: Mapping[str, Mapping[str, Any]]  # by the part, as its interface.py defines them
    is_survey: bool


class Answer(TypedDict):
    result: Mapping[str, Any]
    changes: list[Change]
    notes: list[str]
    failure: str
    differs: bool  # a real run would have work here, if only to finish or to keep a record
