"""The frame that the private modules share."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Mapping
from typing import TypeVar, cast

from ansible.module_utils.basic import AnsibleModule

from ._condor.config import ConfigError, use_config_file
from ._node.changes import Changes
from ._node.errors import NodeError
from ._node.labels import label_files_with
from ._node.lock import one_at_a_time

Request = TypeVar("Request")


def run_as_root(
    module: AnsibleModule, work: Callable[[Request, Changes], Mapping[str, object]]
) -> None:
    changes = Changes(check_mode=module.check_mode)
    label_files_with(module)
    # A dropped SSH session must not stop us between a change and its undoing.
    signal.signal(signal.SIGHUP, lambda _number, _frame: None)
    try:
        if os.geteuid() != 0:
            raise NodeError("this needs root: connect as root, or let Ansible use become.")
        use_config_file(module.params.get("condor_config"))
        with one_at_a_time():
            result = work(cast("Request", module.params), changes)
    except (NodeError, ConfigError, OSError) as error:
        module.fail_json(msg=str(error), changed=bool(changes.made), notes=changes.notes)
    module.exit_json(
        changed=bool(changes.made), changes=changes.made, notes=changes.notes, **result
    )
