"""Takes a node one step towards the pool's layout of collectors."""

from __future__ import annotations

from .._condor.layout import master_config
from .._condor.settings_file import COLLECTOR, SettingsFile
from .._harm.watch import undone_if_harmful
from .._node.changes import Changes
from .interface import Request, Result, is_wanted
from .manager import Manager
from .reporter import Reporter


def converge(request: Request, changes: Changes) -> Result:
    config = master_config()
    file = SettingsFile(COLLECTOR, config)
    result = Result(is_set_up=file.path.exists(), has_broker=False, is_moving=False)
    if not (is_wanted(request) or result["is_set_up"]):
        return result
    if config is None:
        file.bring_to({}, changes)
        if is_wanted(request):
            changes.notes.append("HTCondor is not installed here, so its collectors were not set.")
    elif request["step"] in {"provide", "settle"}:
        with undone_if_harmful(changes):
            Manager(request, config, file, changes).converge()
    else:
        reporter = Reporter(request, config, file, changes)
        with undone_if_harmful(changes):
            result["has_broker"], result["is_moving"] = reporter.converge()
        changes.has_chores |= result["is_moving"]
    return result
