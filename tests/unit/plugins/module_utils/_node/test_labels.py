"""Ansible, libselinux and real attributes, under a policy written here. No kernel enforces it."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from ansible.module_utils import basic
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.dropin import (
    store_for_daemons,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.labels import label_files_with
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.rules import (
    Rule,
    Rules,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.ufw import Ufw
from ansible_collections.poolnet.htcondor.plugins.module_utils._ports import Ports

pytestmark = pytest.mark.scratch_node

FILE = Path("/etc/poolnet/rules.sh")
CONTEXTS = Path("/etc/selinux/test/contexts/files/file_contexts")
POLICY = r"""
/etc(/.*)?                  system_u:object_r:etc_t:s0
/etc/poolnet            -d  system_u:object_r:folder_t:s0
/etc/poolnet/rules\.sh  --  system_u:object_r:script_t:s0
/etc/condor(/.*)?           system_u:object_r:condor_conf_t:s0
/run(/.*)?                  <<none>>
"""


class Module(basic.AnsibleModule):
    """Ansible's own, told what a kernel with SELinux would tell it."""

    def __init__(self, *, enabled):
        basic._ANSIBLE_ARGS = json.dumps({"ANSIBLE_MODULE_ARGS": {}}).encode()
        basic._ANSIBLE_PROFILE = "legacy"
        self.enabled = enabled
        super().__init__({}, no_log=True)

    def selinux_enabled(self):
        return self.enabled

    def selinux_context(self, path):
        if "security.selinux" not in os.listxattr(path, follow_symlinks=False):
            return ["system_u", "object_r", "newborn_t", "s0"]
        return super().selinux_context(path)


def turn_selinux_on():
    CONTEXTS.parent.mkdir(parents=True)
    CONTEXTS.write_text(POLICY)
    Path("/etc/selinux/config").write_text("SELINUXTYPE=test\n")
    label_files_with(Module(enabled=True))


def type_of(path):
    if "security.selinux" not in os.listxattr(path):
        return None
    return os.getxattr(path, "security.selinux").decode().split(":")[2]


def relabel(path, label):
    os.setxattr(path, "security.selinux", f"{label}\0".encode())


def write(path=FILE, content="text", *, check_mode=False):
    changes = Changes(check_mode=check_mode)
    changes.write(path, content)
    return [(diff["before"], diff["after"]) for diff in changes.made]


def test_a_file_and_its_new_folder_get_the_label_of_their_final_name_and_removal_leaves_none():
    turn_selinux_on()
    assert write()
    assert (type_of(FILE), type_of(FILE.parent)) == ("script_t", "folder_t")
    assert not write()
    write(content=None)
    assert not FILE.parent.exists()


def test_a_file_that_htcondor_reads_from_run_is_labelled_as_its_configuration():
    turn_selinux_on()
    path = Path("/run/poolnet/swap.config")
    store_for_daemons(path, "A = 1")
    assert type_of(path) == "condor_conf_t"


def test_the_sites_own_rule_wins_also_through_a_link():
    turn_selinux_on()
    CONTEXTS.with_suffix(".local").write_text("/etc/site(/.*)? system_u:object_r:site_t:s0\n")
    Path("/etc/site").mkdir()
    FILE.parent.symlink_to("/etc/site")
    write()
    assert type_of(FILE) == "site_t"


def test_a_wrong_type_is_shown_in_check_mode_and_then_mended():
    turn_selinux_on()
    write()
    relabel(FILE, "unconfined_u:object_r:script_t:s0")
    assert not write()
    relabel(FILE, "system_u:object_r:tmp_t:s0")
    diff = [("system_u:object_r:tmp_t:s0", "system_u:object_r:script_t:s0")]
    before = FILE.stat().st_ctime_ns
    assert write(check_mode=True) == diff
    assert (type_of(FILE), FILE.stat().st_ctime_ns) == ("tmp_t", before)
    assert write() == diff
    assert type_of(FILE) == "script_t"


@pytest.mark.parametrize(
    "command",
    [
        "mkdir /etc/poolnet && mount -t ramfs none /etc/poolnet",  # It takes no labels.
        "echo '/etc(/.*)? <<none>>' > /etc/selinux/test/contexts/files/file_contexts",
    ],
)
def test_where_there_is_no_label_to_give_a_file_is_just_written(command):
    turn_selinux_on()
    subprocess.run(command, shell=True, check=True)
    assert write()
    assert (FILE.read_text(), type_of(FILE)) == ("text", None)
    assert not write()


def test_where_selinux_is_off_no_label_is_given():
    turn_selinux_on()
    label_files_with(Module(enabled=False))
    assert write()
    assert type_of(FILE) is None


def test_ufws_file_keeps_its_label_mode_and_link():
    turn_selinux_on()
    real, link = Path("/etc/site.rules"), Path("/etc/ufw/before.rules")
    real.write_text("*filter\nCOMMIT\n")
    real.chmod(0o640)
    relabel(real, "system_u:object_r:site_t:s0")
    link.parent.mkdir()
    link.symlink_to(real)
    rules = Rules((Rule("tcp", Ports(9618, 9618), "pool"),), {"pool": []}, "drop", "")
    for wanted, changed in ((rules, True), (rules, False), (None, True)):
        changes = Changes(check_mode=False)
        Ufw().persist(wanted, changes)
        assert (bool(changes.made), "9618" in real.read_text()) == (changed, bool(wanted))
        assert (link.is_symlink(), type_of(real)) == (True, "site_t")
        assert real.stat().st_mode & 0o777 == 0o640
    assert real.read_text() == "*filter\nCOMMIT\n"
