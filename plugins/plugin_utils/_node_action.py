"""The frame of the private actions that run a module on a node."""

from __future__ import annotations

import re
import shlex
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError

from ._action import PoolAction, Result
from ._story import as_diff, describe
from ._values import switch

_OLDEST_PYTHON = (3, 9)
_NEEDS_TERMINAL = "must have a tty"  # sudo, with requiretty
# Without the interpreter that it found, Ansible would look again in every task.
_FOR_ANSIBLE = ("ansible_facts", "warnings", "deprecations")


class OldPythonError(Exception):
    """The node's Python cannot run our modules."""


class NodeAction(PoolAction):
    _requires_connection = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        self._for_ansible: Result = {}
        self._chose_pipelining = False
        try:
            result = super().run(tmp, task_vars)
        except OldPythonError as error:
            result = {"failed": True, "msg": f"{self.variables.host}: {error}"}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]  # noqa: SLF001
        if "changes" in result:
            if self._task.diff:  # Else the controller would hold every host's files to the end.
                result["diff"] = list(map(as_diff, result["changes"]))
            is_done = not self._task.check_mode
            result["changes"] = [describe(each, is_done=is_done) for each in result["changes"]]
        return self._for_ansible | result

    @property
    def state(self) -> str:
        return str(self._task.args.get("state", "present"))

    def on_node(self, module: str, **arguments: object) -> Result:
        self._prefer_pipelining()
        result = self._execute(f"poolnet.htcondor.{module}", arguments)
        result.pop("invocation", None)
        self._for_ansible |= {key: result.pop(key) for key in _FOR_ANSIBLE if key in result}
        if result.get("failed") and result.keys() & {"notes", "probes"}:
            result["msg"] = f"{self._node}: {result['msg']}"
        elif result.get("failed"):  # It may never have reached our own code.
            self._require_recent_python()
        return result

    @property
    def _node(self) -> str:
        return str(self._task.delegate_to or self.variables.host)

    def _execute(self, module: str, arguments: Result) -> Result:
        def attempt() -> Result:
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
        if self._chose_pipelining or connection.transport != "ssh":
            return
        if (
            connection.get_option("pipelining")
            or getattr(connection.become, "name", "sudo") != "sudo"
        ):
            return
        _value, origin = constants.config.get_config_value_and_origin(
            "pipelining",
            plugin_type="connection",
            plugin_name=connection._load_name,  # noqa: SLF001
        )
        # Not the task's variables, to which Ansible has added the default.
        written = self.variables_of(self._node)
        said = (
            written.read(f"ansible_{name}", switch) for name in ("pipelining", "ssh_pipelining")
        )
        if origin == "default" and all(each is None for each in said):
            self._chose_pipelining = True
            connection.set_option("pipelining", True)

    def _gave_up_pipelining(self, failure: object) -> bool:
        """Only where sudo refused, and so nothing ran."""
        if self._chose_pipelining and _NEEDS_TERMINAL in str(failure):
            self._connection.set_option("pipelining", False)
            return True
        return False

    def _require_recent_python(self) -> None:
        facts = self.task_vars.get("ansible_facts", {}) | self._for_ansible.get("ansible_facts", {})
        python = (
            facts.get("discovered_interpreter_python")
            or self.variables_of(self._node).read("ansible_python_interpreter", str)
            or "python3"
        )
        command = shlex.join([*shlex.split(python), "-V"])
        answer = self._low_level_execute_command(command)  # type: ignore[no-untyped-call]
        found = re.search(r"Python (\d+)\.(\d+)", answer["stdout"] + answer["stderr"])
        if found and (int(found[1]), int(found[2])) < _OLDEST_PYTHON:
            raise OldPythonError(
                f"{python} is {found[0]}, and this collection needs 3.9 or later."
                " Nothing was changed. Install one, and name it in ansible_python_interpreter."
            )
