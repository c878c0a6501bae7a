"""The frame that the private actions share."""

from __future__ import annotations

import abc
import fcntl
import hashlib
import json
import re
import shlex
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase

from ._pool import Addresses, Members, kinds_of, read_addresses, read_members
from ._variables import InputError, Variables

Result = dict[str, Any]
_OLDEST_PYTHON = (3, 9)


class OldPythonError(Exception):
    """The node's Python cannot run our modules."""


class PoolAction(ActionBase):
    _supports_check_mode = True
    task_vars: dict[str, Any]
    variables: Variables
    members: Members

    @abc.abstractmethod
    def act(self) -> Result: ...

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        host = str(self.task_vars["inventory_hostname"])
        self.variables = Variables(host, self.task_vars, self._templar.template)
        try:
            self.members = read_members(self.variables, self.task_vars["groups"])
            return self.act()
        except InputError as error:
            return {"failed": True, "msg": str(error)}
        except OldPythonError as error:
            return {"failed": True, "msg": f"{host}: {error}"}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]  # noqa: SLF001

    @property
    def state(self) -> str:
        return str(self._task.args.get("state", "present"))

    def own_kinds(self) -> list[str]:
        if kinds := kinds_of(self.variables.host, self.members):
            return kinds
        raise InputError(
            f"{self.variables.host} is in none of the pool's groups. Add it to one, or see"
            " poolnet_worker_group and its like."
        )

    def addresses(self) -> Addresses:
        """Worked out once for a play, in the run's temporary folder: each task is a new process."""
        key = json.dumps([str(self.task_vars.get("ansible_play_name")), self.members])
        folder = constants.DEFAULT_LOCAL_TMP  # type: ignore[attr-defined]
        cache = Path(folder, f"poolnet-{hashlib.sha256(key.encode()).hexdigest()[:16]}.json")
        with cache.open("a+", encoding="utf-8") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            if not (text := file.read()):
                text = json.dumps(read_addresses(self.members, self.task_vars["hostvars"]))
                file.write(text)
        addresses: Addresses = json.loads(text)
        return addresses

    def on_node(self, module: str, **arguments: object) -> Result:
        result: Result = self._execute_module(
            f"poolnet.htcondor.{module}", arguments, task_vars=self.task_vars
        )
        result.pop("invocation", None)
        if result.get("failed") and "notes" not in result:  # It never reached our own code.
            self._require_recent_python()
        elif result.get("failed"):
            result["msg"] = f"{self.variables.host}: {result['msg']}"
        return result

    def _require_recent_python(self) -> None:
        python = (
            self.task_vars.get("ansible_facts", {}).get("discovered_interpreter_python")
            or self.variables.read("ansible_python_interpreter", str)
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
