"""Runs the module of the same name, and explains a failure that comes from an old Python."""

from __future__ import annotations

from ..plugin_utils._python_version import PublicAction


class ActionModule(PublicAction):
    pass
