"""What the private actions share that run a module on a node."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, TypedDict, cast

from ansible.errors import AnsibleError

from ..module_utils._node.changes import Change
from ._action import PoolAction
from ._internals import TaskVars
from ._python_version import old_python_advice
from ._summary import as_diff, describe
from ._values import switch
from ._variables import Value

_NEEDS_TERMINAL = "must have a tty"  # sudo, with requiretty
# Without the interpreter that it found, Ansible would look again in every task.
_FOR_ANSIBLE = ("ansible_facts", "warnings", "deprecations")


class _Account(TypedDict):
    """What a private module returns beside its own result."""

    changes: list[Change]
    notes: list[str]


class ModuleError(Exception):
    def __init__(self, message: str, result: Mapping[str, object] | None = None) -> None:
        super().__init__(message)
        self.result = dict(result or {})


class OldPythonError(ModuleError):
    """The node's Python cannot run our modules."""


class NodeAction(PoolAction):
    _requires_connection = True

    def run(self, tmp: str | None = None, task_vars: TaskVars | None = None) -> dict[str, object]:
        self.notes: list[str] = []
        self._changes: list[Change] = []
        self._for_ansible: TaskVars = {}
        self._chose_pipelining = False
        try:
            result = super().run(tmp, task_vars)
        except ModuleError as error:
            result = error.result | {"failed": True, "msg": f"{self.host}: {error}"}
        finally:
            self.remove_remote_folder()
        told = [describe(each, is_done=not self._task.check_mode) for each in self._changes]
        if self._task.diff:  # Else the controller would hold every host's files to the end.
            result["diff"] = list(map(as_diff, self._changes))
        account = {"changed": bool(told), "changes": told, "notes": self.notes}
        return self._for_ansible | account | result

    def converge(self, module: str, request: Mapping[str, object], _kind: type[Value]) -> Value:
        """Run a private module. Its changes and notes become the task's."""
        result = self.call(module, {"request": json.dumps(request)}, dict)
        account = cast("_Account", {key: result.pop(key) for key in ("changes", "notes")})
        self._changes += account["changes"]
        self.notes += account["notes"]
        del result["changed"]
        return cast("Value", result)

    def call(self, module: str, arguments: Mapping[str, object], _kind: type[Value]) -> Value:
        """Run a module, and return its result, or raise ModuleError."""
        self._prefer_pipelining()
        result = self._execute(f"poolnet.htcondor.{module}", arguments)
        result.pop("invocation", None)
        self._for_ansible |= {key: result.pop(key) for key in _FOR_ANSIBLE if key in result}
        if result.get("failed"):
            if advice := old_python_advice(self):
                raise OldPythonError(advice)
            raise ModuleError(result.get("msg", "The module failed."), result)
        return cast("Value", result)

    @property
    def _node(self) -> str:
        return str(self._task.delegate_to or self.host)

    def _execute(self, module: str, arguments: Mapping[str, object]) -> dict[str, Any]:
        def attempt() -> dict[str, Any]:
            return dict(self._execute_module(module, dict(arguments), task_vars=self.task_vars))

        try:
            result = attempt()
            if not (result.get("failed") and self._gave_up_pipelining(result)):
                return result
        except AnsibleError as error:
            if not self._gave_up_pipelining(error):
                raise
        return attempt()

    def _prefer_pipelining(self) -> None:
        """One SSH command for a module in place of six, unless the user has said either way."""
        connection = self._connection
        if (
            self._chose_pipelining
            or connection.transport != "ssh"
            or connection.get_option("pipelining")
            or getattr(connection.become, "name", "sudo") != "sudo"
            or self.is_pipelining_configured()
        ):
            return
        # Not the task's variables, to which Ansible has added the default.
        written = self.variables_of(self._node)
        names = ("ansible_pipelining", "ansible_ssh_pipelining")
        if all(written.read(name, switch) is None for name in names):
            self._chose_pipelining = True
            connection.set_option("pipelining", True)

    def _gave_up_pipelining(self, failure: object) -> bool:
        """Only where sudo refused, and so nothing ran."""
        if self._chose_pipelining and _NEEDS_TERMINAL in str(failure):
            self._connection.set_option("pipelining", False)
            return True
        return False
