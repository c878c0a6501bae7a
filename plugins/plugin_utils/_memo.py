"""Results that are worked out once and shared by a run's tasks, each of which is a new process."""

from __future__ import annotations

import fcntl
import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from ansible import constants

from ._variables import InputError

Value = TypeVar("Value")
# The scope of our own playbooks, whose plays share what the preflight worked out.
PLAYBOOK = "playbook"


class Memo:
    def __init__(self, scope: str) -> None:
        # Ansible makes this folder for the run, private, and removes it at the end.
        self._folder = Path(constants.DEFAULT_LOCAL_TMP, f"poolnet-{scope}")  # type: ignore[attr-defined]
        self._read: dict[str, dict[str, Any]] = {}

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._read.clear()

    def once(self, name: str, compute: Callable[[], Value]) -> Value:
        """The first caller's result, as JSON gives it back, or its InputError."""
        if name not in self._read:
            self._folder.mkdir(exist_ok=True)
            path = self._folder / hashlib.sha256(name.encode()).hexdigest()
            with path.open("a+", encoding="utf-8") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                file.seek(0)
                if not (text := file.read()):
                    text = json.dumps(_outcome(compute))
                    file.write(text)
            self._read[name] = json.loads(text)
        if "error" in self._read[name]:
            raise InputError(self._read[name]["error"])
        return cast("Value", self._read[name]["value"])


def _outcome(compute: Callable[[], object]) -> dict[str, object]:
    try:
        return {"value": compute()}
    except InputError as error:
        return {"error": str(error)}
