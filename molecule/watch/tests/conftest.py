"""A stock pool, with only the watchers added."""

import functools

import pytest
from lab import watchers
from lab.playbooks import play


@functools.cache
def _deploy():
    play("site.yml", "--tags=watch")


@pytest.fixture
def precondition():
    _deploy()
    watchers.start_afresh()
