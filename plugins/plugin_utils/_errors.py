"""The errors that reach the administrator as a task's message."""

from __future__ import annotations


class InputError(Exception):
    """Something that the user wrote cannot be used. The message says where, and the fix."""

    def __init__(self, problem: str, host: str = "") -> None:
        super().__init__(f"{host}: {problem}" if host else problem)
        self.problem, self.host = problem, host


class HostError(Exception):
    """The work was refused on the task's host, or failed there."""


class OldPythonError(HostError):
    """The host's Python cannot run our modules."""
