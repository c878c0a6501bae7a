"""The frame that the private modules share."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._condor.config import ConfigError
from .changes import Changes
from .errors import NodeError
from .lock import one_at_a_time

Work = Callable[[dict[str, Any], Changes], dict[str, Any]]


def run_as_root(module: AnsibleModule, work: Work) -> None:
    changes = Changes(check_mode=module.check_mode)
    # A dropped SSH session must not stop us between a change and its undoing.
    signal.signal(signal.SIGHUP, lambda _number, _frame: None)
    try:
        if os.geteuid() != 0:
            raise NodeError("this needs root: connect as root, or let Ansible use become.")
        with one_at_a_time():
            result = work(module.params, changes)
    except (NodeError, ConfigError, OSError) as error:
        module.fail_json(msg=str(error), changed=bool(changes.diffs), notes=changes.notes)
    module.exit_json(changed=bool(changes.diffs), diff=changes.diffs, notes=changes.notes, **result)
