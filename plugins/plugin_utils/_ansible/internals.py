"""All that touches ansible-core's internals. test_internals.py or test_setups.py tests each use."""

# ruff: noqa: SLF001
from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ansible import constants, context
from ansible.playbook import Playbook
from ansible.playbook.block import Block
from ansible.playbook.task import Task
from ansible.playbook.task_include import TaskInclude
from ansible.plugins.action import ActionBase
from ansible.utils.collection_loader._collection_finder import _get_collection_playbook_path

TaskVars = dict[str, Any]
_OUR_PLAYBOOKS = Path(__file__).resolve().parents[3] / "playbooks"


class Outline(NamedTuple):
    """The playbooks on the command line, which may be a user's that import ours."""

    tags: set[str]
    may_hide_tags: bool  # in a template, or in a file that is included as the play runs
    has_chosen_task: bool  # beside those that always run
    has_other_plays: bool


def run_folder() -> Path:
    """Ansible makes it for the run, private, and removes it at the end."""
    return Path(constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]


def is_only_listing() -> bool:
    return any(map(context.CLIARGS.get, ("listhosts", "listtasks", "listtags", "syntax")))


def tags_skipped_by_configuration() -> list[str]:
    return list(constants.TAGS_SKIP)  # type: ignore[attr-defined]


def decrypted(value: object) -> object:
    """Before 2.19, an inline !vault value is a sequence of letters, not a string."""
    return str(value) if getattr(value, "__ENCRYPTED__", False) else value


class InternalsAction(ActionBase):
    task_vars: TaskVars

    def task_id(self) -> str:
        return str(self._task._uuid)

    def raw_variables_of(self, host: str) -> TaskVars:
        """As this task would see them there. `hostvars` lacks those of the play and the role."""
        manager = self._task.get_variable_manager()
        found = manager.get_vars(
            play=self._play(),
            host=manager._inventory.get_host(host),
            task=self._task,
            _hosts=[host],  # Else Ansible lists the play's hosts again for each host.
            _hosts_all=[host],
        )
        lists = ("ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch")
        return dict(found, **{name: self.task_vars[name] for name in lists})

    def do_hosts_run_ahead(self) -> bool:
        return str(self._play().strategy).endswith(("free", "host_pinned"))

    def is_chosen(self, tag: str) -> bool:
        """Whether --tags and --skip-tags would let a task of this play with that tag run."""
        task: Any = Task(Block(self._play()))
        task.tags = [tag]
        choice = self.task_vars["ansible_run_tags"], self.task_vars["ansible_skip_tags"]
        return bool(task.evaluate_tags(*choice, self.task_vars))

    def _play(self) -> Any:  # noqa: ANN401
        block: Any = self._task._parent  # 2.14 has no Task.get_play.
        while not isinstance(block, Block):
            block = block._parent
        return block._play

    def outline(self) -> Outline:
        """Ansible shows a task no other play, so this reads the playbooks again."""
        manager, plays = self._task.get_variable_manager(), []
        for name in context.CLIARGS["args"]:
            by_name = _get_collection_playbook_path(name)
            plays += Playbook.load(
                by_name[1] if by_name else name, manager, self._loader
            ).get_plays()
        tasks = list(_tasks_in([block for play in plays for block in play.compile()]))
        tags = {str(tag) for task in tasks for tag in task.tags}
        has_templates = any("{" in tag for tag in tags)
        choice = self.task_vars["ansible_run_tags"], self.task_vars["ansible_skip_tags"]
        return Outline(
            tags={tag for tag in tags if "{" not in tag},
            may_hide_tags=has_templates
            or any(isinstance(task, TaskInclude) and not _is_ours(task) for task in tasks),
            has_chosen_task=has_templates
            or any("always" not in task.tags and task.evaluate_tags(*choice, {}) for task in tasks),
            has_other_plays=not all(map(_is_ours, plays)),
        )

    def used_python(self) -> str:
        """The one that ran this action's last module."""
        return str(self._used_interpreter).lstrip("#!")

    def output_of(self, shell_command: str) -> str:
        done = self._low_level_execute_command(shell_command)  # type: ignore[no-untyped-call]
        return str(done["stdout"])

    def is_pipelining_configured(self) -> bool:
        """Whether ansible.cfg or the environment says either way."""
        _value, origin = constants.config.get_config_value_and_origin(
            "pipelining", plugin_type="connection", plugin_name=self._connection._load_name
        )
        return bool(origin != "default")

    def remove_remote_folder(self) -> None:
        self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]


def _tasks_in(entries: list[Any]) -> Iterator[Any]:
    for entry in entries:
        if isinstance(entry, Block):
            yield from _tasks_in([*entry.block, *entry.rescue, *entry.always])
        elif not entry.implicit:
            yield entry


def _is_ours(play_or_task: Any) -> bool:  # noqa: ANN401
    file = Path(play_or_task.get_path().rpartition(":")[0]).resolve()
    return file.parent == _OUR_PLAYBOOKS
