"""Logs rotate, a master deletes its address file, and others delete settings, at any moment."""

import itertools
import os

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.layout import (
    daemon_endpoints,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.waiting_edits import (
    unread_files,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._harm.log_tail import LogTail
from given_config import Given

ADDRESS = "<127.0.0.1:9618?sock=master_1_abcd>\n"


@pytest.fixture(params=[1, 2])
def vanishing(request, tmp_path, monkeypatch):
    """A real file, which is deleted just before its status is read for the first or second time."""
    path, looks, stat = tmp_path / "file", itertools.count(1), os.stat
    path.write_text(ADDRESS)
    os.utime(path, (0, 0))

    def look(at, **options):
        if at == path and next(looks) == request.param:
            path.unlink()
        return stat(at, **options)

    monkeypatch.setattr(type(path), "stat", look)
    return path


def test_a_file_of_settings_is_unread_only_if_it_was_there(vanishing):
    unread = unread_files([vanishing], Given())
    assert unread == ([str(vanishing)] if os.path.exists(vanishing) else [])


def test_without_the_masters_address_file_no_file_counts_as_read(vanishing, tmp_path):
    assert unread_files([tmp_path], Given(MASTER_ADDRESS_FILE=str(vanishing))) == [str(tmp_path)]


def test_a_master_that_has_just_ended_has_no_endpoints(vanishing):
    assert daemon_endpoints(Given(MASTER_ADDRESS_FILE=str(vanishing))) == {}


def test_a_log_that_rotates_as_the_watch_begins(vanishing):
    tail = LogTail(str(vanishing))
    assert tail.before == (ADDRESS if os.path.exists(vanishing) else "")
