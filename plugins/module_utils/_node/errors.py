"""The error that reaches the administrator as a task's message."""

from __future__ import annotations


class NodeError(Exception):
    """The work cannot be done on this node. The message says why, and what to do."""
