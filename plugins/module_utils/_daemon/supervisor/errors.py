"""Why the supervisor cannot serve, besides bad settings."""

from __future__ import annotations


class UnsupportedError(Exception):
    """This host needs something that only the stock daemon does."""


class WorkerError(Exception):
    """A new worker did not start."""


class CrashLoopError(Exception):
    """Workers keep dying."""
