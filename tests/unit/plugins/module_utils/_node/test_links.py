"""Root writes in folders that other accounts can write to, and must not follow their links."""

import os
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._daemon.supervisor.log import (
    Log,
    LogSettings,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes, store

pytestmark = pytest.mark.scratch_node(real_root=True)

THEIRS, ROOTS = Path("/run/theirs"), Path("/run/roots")
SECRET = ROOTS / "secret"
OTHER = 4321


def leave_link(name, target):
    for folder in (THEIRS, ROOTS):
        folder.mkdir(exist_ok=True)
    os.chown(THEIRS, OTHER, OTHER)
    SECRET.write_text("secret")
    SECRET.chmod(0o600)
    (THEIRS / name).symlink_to(target)
    os.lchown(THEIRS / name, OTHER, OTHER)


def is_untouched():
    found = (list(ROOTS.iterdir()), SECRET.read_text(), SECRET.stat().st_mode & 0o777)
    return found == ([SECRET], "secret", 0o600)


@pytest.mark.parametrize("name", ["file", ".file.poolnet"])
def test_a_link_at_the_name_or_the_temporary_name_is_replaced(name):
    leave_link(name, SECRET)
    store(THEIRS / "file", "ours")
    assert is_untouched()
    assert [(each.name, each.read_text()) for each in THEIRS.iterdir()] == [("file", "ours")]


@pytest.mark.parametrize(
    ("name", "content"), [("secret", "ours"), ("secret", None), ("new/file", "ours")]
)
def test_a_link_in_place_of_a_folder_is_refused(name, content):
    leave_link("folder", ROOTS)
    with pytest.raises(PermissionError, match="folder is a link that user 4321 made"):
        store(THEIRS / "folder" / name, content)
    assert is_untouched()


def test_a_link_to_the_accounts_own_folder_is_followed_and_so_is_roots():
    leave_link("folder", "real")
    (THEIRS / "real").mkdir()
    os.chown(THEIRS / "real", OTHER, OTHER)
    Path("/run/short").symlink_to("theirs/../theirs/folder")
    store(Path("/run/short/file"), "ours")
    assert (THEIRS / "real/file").read_text() == "ours"


@pytest.mark.parametrize("content", ["ours", None])
def test_what_a_link_points_to_is_neither_shown_nor_copied_by_an_undo(content):
    leave_link("file", SECRET)
    changes = Changes(check_mode=False)
    changes.write(THEIRS / "file", content)
    changes.undo()
    assert "secret" not in str(changes.made)
    assert is_untouched()
    assert all(each.is_symlink() for each in THEIRS.iterdir())


def test_a_sites_file_is_not_edited_through_such_a_link():
    leave_link("file", SECRET)
    with pytest.raises(PermissionError, match="a link that user 4321 made"):
        Changes(check_mode=False).edit(THEIRS / "file", "ours")
    assert is_untouched()


def test_the_daemon_does_not_log_through_a_link_while_it_is_root():
    leave_link("SharedPortLog", SECRET)
    Log(LogSettings(str(THEIRS / "SharedPortLog"))).write("a line")
    assert is_untouched()
