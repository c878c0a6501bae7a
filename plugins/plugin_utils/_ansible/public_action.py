"""Runs a public module as Ansible would, and explains a failure that comes from an old Python."""

from __future__ import annotations

from .internals import InternalsAction, TaskVars
from .python_version import old_python_advice


class PublicAction(InternalsAction):
    def run(self, tmp: str | None = None, task_vars: TaskVars | None = None) -> dict[str, object]:
        self._supports_async = True  # 2.14 overwrites a value that the class has.
        super().run(tmp, task_vars)
        in_background = bool(self._task.async_val)
        result = dict(self._execute_module(task_vars=task_vars, wrap_async=in_background))
        if not in_background:
            self.remove_remote_folder()
        if result.get("failed") and (advice := old_python_advice(self)):
            return {"failed": True, "msg": advice}
        return result
