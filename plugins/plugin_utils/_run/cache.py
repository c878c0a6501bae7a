"""Results that are worked out once and shared by a task's hosts, each of which is a new process."""

from __future__ import annotations

import fcntl
import hashlib
import json
from collections.abc import Callable
from typing import TypeVar, cast

from .._ansible.internals import run_folder
from .._errors import InputError

Value = TypeVar("Value")


class Cache:
    def __init__(self, scope: str) -> None:
        self._folder = run_folder() / f"poolnet-{scope}"
        self._read: dict[str, tuple[object, tuple[str, str] | None]] = {}

    def once(self, name: str, compute: Callable[[], Value]) -> Value:
        """The first caller's result, as JSON gives it back, or its InputError."""
        if name not in self._read:
            self._folder.mkdir(exist_ok=True)
            path = self._folder / hashlib.sha256(name.encode()).hexdigest()
            with path.open("a+", encoding="utf-8") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                file.seek(0)
                if not (text := file.read()):
                    try:
                        text = json.dumps((compute(), None))
                    except InputError as failure:
                        text = json.dumps((None, (failure.problem, failure.host)))
                    file.write(text)
            self._read[name] = json.loads(text)
        value, error = self._read[name]
        if error:
            raise InputError(*error)
        return cast("Value", value)
