"""What the private actions share that run a module on a node."""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, cast

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ...module_utils._calls import Answer, Calls
from ...module_utils._node.changes import Change
from .._errors import HostError, OldPythonError
from .._inventory.values import switch
from .._inventory.variables import Variables
from .._run.diffs import keep_diff
from .._run.summary import describe
from .action import PoolAction
from .internals import TaskVars
from .python_version import old_python_advice

Result = TypeVar("Result")
_NEEDS_TERMINAL = "must have a tty"  # sudo, with requiretty
# Without the interpreter that it found, Ansible would look again in every task.
_FOR_ANSIBLE = ("ansible_facts", "warnings", "deprecations")
_FIRST_WORD, _LATER_WORDS = 30, 300  # seconds of a wait


class NodeAction(PoolAction):
    _requires_connection = True
    module = "poolnet.htcondor._node"

    def run(self, tmp: str | None = None, task_vars: TaskVars | None = None) -> dict[str, object]:
        self._changes: list[Change] = []
        self._for_ansible: TaskVars = {}
        self._chose_pipelining = False
        try:
            result = super().run(tmp, task_vars)
        finally:
            self.remove_remote_folder()
        if self._changes and not result.get("failed"):
            result["changes"] = [
                describe(each, is_done=not self.is_check) for each in self._changes
            ]
        return {"changed": bool(self._changes)} | self._for_ansible | result

    @property
    def node(self) -> str:
        """The host that the task's connection leads to."""
        return str(self._task.delegate_to or self.host)

    @property
    def wanted(self) -> Variables:
        return self.given if self.account.state == "present" else self.given.for_removal()

    def note(self, part: str, *notes: str) -> None:
        self.account.notes.setdefault(part, []).extend(notes)

    def record(self, changes: list[Change]) -> None:
        self._changes += changes
        self.account.changes += [describe(each, is_done=not self.is_check) for each in changes]
        if self._task.diff and not self._task.no_log:
            self.account.diffs += map(keep_diff, changes)

    def call(self, part: str, request: Mapping[str, object], _kind: type[Result]) -> Result:
        """Have the node do one piece of work. Its changes and notes go into the host's account."""
        answer = self.send({part: request}, is_survey=False)[part]
        if answer["notes"]:
            self.note(part, *answer["notes"])
        if answer["failure"]:
            self._for_ansible["changed"] = bool(self._changes or answer["changes"])
            raise HostError(answer["failure"])
        self.record(answer["changes"])
        return cast("Result", answer["result"])

    def send(
        self, requests: Mapping[str, Mapping[str, object]], *, is_survey: bool, module: str = ""
    ) -> dict[str, Answer]:
        """One SSH command, however many requests."""
        if not (
            self.given if self.node == self.host else self.variables_of(self.node)
        ).takes_logins:
            raise HostError("It is never logged in to (poolnet_log_in).")
        self._prefer_pipelining()
        self.account.was_asked |= self.node == self.host
        calls = Calls(requests=requests, is_survey=is_survey)
        result = self._execute(module or self.module, {"calls": json.dumps(calls)})
        self._for_ansible |= {key: result[key] for key in _FOR_ANSIBLE if key in result}
        if result.get("failed"):
            if advice := old_python_advice(self):
                raise OldPythonError(advice)
            said = (result.get("msg", "The module failed."), result.get("module_stderr", "")[-300:])
            raise HostError(" ".join(" ".join(said).split()))
        return cast("dict[str, Answer]", json.loads(result["answers"]))

    @contextlib.contextmanager
    def waiting(self, for_what: str) -> Iterator[None]:
        """A node cannot speak while it works, so this says why a block is taking long."""

        def speak() -> None:
            seconds = _FIRST_WORD
            while not is_over.wait(seconds):
                Display().display(f"{self.host}: waiting {for_what}.")
                seconds = _LATER_WORDS

        is_over = threading.Event()
        threading.Thread(target=speak, daemon=True).start()
        try:
            yield
        finally:
            is_over.set()

    def reconnect(self) -> None:
        self._connection.reset()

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
        written = self.variables_of(self.node)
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
