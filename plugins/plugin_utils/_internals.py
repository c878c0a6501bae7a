"""Everything that touches ansible-core's internals. test_internals.py has a test for each use."""

# ruff: noqa: SLF001
from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import constants, context
from ansible.plugins.action import ActionBase

TaskVars = dict[str, Any]


def run_folder() -> Path:
    """Ansible makes it for the run, private, and removes it at the end."""
    return Path(constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]


def is_only_listing() -> bool:
    return any(map(context.CLIARGS.get, ("listhosts", "listtasks", "listtags", "syntax")))


def decrypted(value: object) -> object:
    """Before 2.19, an inline !vault value is a sequence of letters, not a string."""
    return str(value) if getattr(value, "__ENCRYPTED__", False) else value


def registered(task_vars: Mapping[str, Any], host: str, name: str) -> Any:  # noqa: ANN401
    """A host's result, or {}. Unlike `hostvars[host]`, this templates none of it."""
    return task_vars["hostvars"].raw_get(host).get(name, {})


class InternalsAction(ActionBase):
    task_vars: TaskVars
    _has_answered = False

    def task_id(self) -> str:
        return str(self._task._uuid)

    def raw_variables_of(self, host: str) -> TaskVars:
        """As this task would see them there. `hostvars` lacks those of the play and the role."""
        manager = self._task.get_variable_manager()
        found = manager.get_vars(
            play=self._task.get_play(),
            host=manager._inventory.get_host(host),
            task=self._task,
            _hosts=[host],  # Else Ansible lists the play's hosts again for each host.
            _hosts_all=[host],
        )
        lists = ("ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch")
        return dict(found, **{name: self.task_vars[name] for name in lists})

    def is_pipelining_configured(self) -> bool:
        """Whether ansible.cfg or the environment says either way."""
        _value, origin = constants.config.get_config_value_and_origin(
            "pipelining", plugin_type="connection", plugin_name=self._connection._load_name
        )
        return bool(origin != "default")

    def remove_remote_folder(self) -> None:
        self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]

    def log_in(self) -> dict[str, object]:
        """Prove that the host takes a command, and return the facts to keep.

        If Ansible has yet to look for the host's Python, that search is the command.
        """
        self._configure_module("ansible.builtin.ping", {}, self.task_vars)
        if not self._has_answered:  # 2.16 hides a search that could not connect.
            self._low_level_execute_command("true", sudoable=False)
        key = self._discovered_interpreter_key
        return {key: self._discovered_interpreter} if key else {}

    def _low_level_execute_command(self, *command: Any, **options: Any) -> Any:  # noqa: ANN401
        answer = super()._low_level_execute_command(*command, **options)  # type: ignore[no-untyped-call]
        self._has_answered = True
        return answer
