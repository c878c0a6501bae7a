"""The frame of the private modules: takes each request in turn, and answers them all."""

from __future__ import annotations

import json
import os
import signal
from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ._calls import Answer, Calls
from ._condor.config import ConfigError
from ._condor.environment import follow_master
from ._node.changes import RUN_FOLDER, Changes
from ._node.errors import NodeError
from ._node.labels import label_files_with
from ._node.lock import one_at_a_time

Work = Callable[[Any, Changes], Mapping[str, Any]]


def answer_calls(work_of: Callable[[str], Work]) -> None:
    # The controller has checked them. They are too large for the node's log.
    spec = {"calls": {"type": "str", "required": True, "no_log": True}}
    module = AnsibleModule(spec, supports_check_mode=True)
    calls: Calls = json.loads(module.params["calls"])
    label_files_with(module)
    # A dropped SSH session must not stop us between a change and its undoing.
    signal.signal(signal.SIGHUP, lambda _number, _frame: None)
    answers: dict[str, Answer] = {}
    for part, request in calls["requests"].items():
        if part == "paths" and any(each["differs"] for each in answers.values()):
            break  # A host that is to change is tested afterwards.
        changes = Changes(check_mode=module.check_mode, is_survey=calls["is_survey"])
        result: Mapping[str, Any] = {}
        failure = ""
        try:
            result = work_of(part)(request, changes)
        except (NodeError, ConfigError, OSError) as error:
            failure = str(error)
        differs = bool(failure or changes.made or changes.has_chores)
        answers[part] = Answer(
            result=result,
            changes=changes.made,
            notes=changes.notes,
            failure=failure,
            differs=differs,
        )
    module.exit_json(answers=json.dumps(answers))


def changing(work: Work) -> Work:
    def as_root(request: Mapping[str, Any], changes: Changes) -> Mapping[str, Any]:
        if os.geteuid() != 0:
            raise NodeError("this needs root: connect as root, or let Ansible use become.")
        follow_master(request["condor_config"])
        with one_at_a_time():
            changes.has_chores = any(RUN_FOLDER.glob("*"))  # An earlier run has not finished.
            return work(request, changes)

    return as_root


def reading(work: Callable[[Any], Mapping[str, Any]]) -> Work:
    return lambda request, _changes: work(request)
