"""The frame that the private modules share."""

from __future__ import annotations

import json
import os
import signal
from collections.abc import Callable, Mapping
from typing import TypeVar, cast

from ansible.module_utils.basic import AnsibleModule

from ._condor.config import ConfigError
from ._condor.environment import follow_master
from ._node.changes import Changes
from ._node.errors import NodeError
from ._node.labels import label_files_with
from ._node.lock import one_at_a_time

Request = TypeVar("Request")


def run_as_root(work: Callable[[Request, Changes], Mapping[str, object]]) -> None:
    # The action of the same name has checked the request. It is too large for the node's log.
    spec = {"request": {"type": "str", "required": True, "no_log": True}}
    module = AnsibleModule(spec, supports_check_mode=True)
    request = json.loads(module.params["request"])
    changes = Changes(check_mode=module.check_mode)
    label_files_with(module)
    # A dropped SSH session must not stop us between a change and its undoing.
    signal.signal(signal.SIGHUP, lambda _number, _frame: None)
    try:
        if os.geteuid() != 0:
            raise NodeError("this needs root: connect as root, or let Ansible use become.")
        follow_master(request["condor_config"])
        with one_at_a_time():
            result = work(cast("Request", request), changes)
    except (NodeError, ConfigError, OSError) as error:
        module.fail_json(msg=str(error), changed=bool(changes.made), notes=changes.notes)
    module.exit_json(
        changed=bool(changes.made), changes=changes.made, notes=changes.notes, **result
    )
