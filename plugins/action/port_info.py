"""Runs the module of this name."""

from __future__ import annotations

from ..plugin_utils._ansible.public_action import PublicAction


class ActionModule(PublicAction):
    pass
