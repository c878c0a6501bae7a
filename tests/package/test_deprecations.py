"""Every test runs Ansible through `run_tool`. This shows that a deprecation fails it."""

import pytest
from lab.playbooks import run_tool
from lab.podman import LabError

ACTION = """\
import warnings
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        {}
        return dict()
"""


@pytest.mark.parametrize(
    "call",
    [
        'Display().deprecated("Old ways", version="9.0")',
        'warnings.warn("Old ways", DeprecationWarning)',
    ],
)
def test_a_warning_from_a_plugin_fails_the_run(tmp_path, call):
    actions = tmp_path / "ansible_collections/poolnet/htcondor/plugins/action"
    actions.mkdir(parents=True)
    (actions / "old.py").write_text(ACTION.format(call))
    command = ("ansible", "localhost", "-m", "poolnet.htcondor.old")
    with pytest.raises(LabError, match=r"warned of a deprecation: .*Old ways"):
        run_tool(*command, folder=tmp_path, ANSIBLE_COLLECTIONS_PATH=str(tmp_path))
