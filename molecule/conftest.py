"""Fixtures for every scenario. A test leaves the pool as it found it, so any order will do.

Short jobs stream through both workers during each test, and none may be harmed. A test that stops
HTCondor, or breaks the pool on purpose, is marked `idle`, for one worker or for the whole pool.
"""

import os
import shlex
import shutil

import pytest
from lab import short_jobs
from lab.playbooks import PROJECT
from lab.podman import container, entering, podman
from lab.pool import NODES
from testinfra.backend.base import BaseBackend
from testinfra.host import Host


class _Inside(BaseBackend):
    """testinfra's own way in, `podman exec`, takes more CPU than most of what it runs."""

    NAME = "lab"

    def run(self, command, *arguments, **_options):
        script = self.get_command(command, *arguments)
        return self.run_local(shlex.join((*entering(self.hostname), "sh", "-c", script)))


def pytest_configure(config):
    config.addinivalue_line("markers", "idle(*workers): no short jobs on these workers, or on any")


def pytest_collection_modifyitems(items):
    for item in items:  # The unit tests' limit is too short for several playbooks in a row.
        item.add_marker(pytest.mark.timeout(1800))  # A test's own comes first.
    if os.environ.get("POOLNET_LAB_ORDER") == "reverse":
        items.reverse()


@pytest.fixture
def precondition():
    """A scenario may replace this, to bring the pool to where a test starts."""


@pytest.fixture(autouse=True)
def _short_jobs_are_unharmed(request):
    marker = request.node.get_closest_marker("idle")
    idle = (marker.args or short_jobs.WORKERS) if marker else ()
    if idle:
        short_jobs.stop(idle)
    request.getfixturevalue("precondition")
    if busy := [worker for worker in short_jobs.WORKERS if worker not in idle]:
        short_jobs.start(busy, getattr(request.module, "SHORT_JOBS_ON_A_WORKER", 1))
    yield
    is_last = request.node is request.session.items[-1]
    assert (short_jobs.account() if is_last else short_jobs.so_far()).harm == []


def pytest_terminal_summary(terminalreporter):
    if not shutil.which("podman") or not podman(
        "ps", "--quiet", f"--filter=name={container('submit1')}"
    ):
        return
    finished, harm = short_jobs.so_far()
    terminalreporter.write_line(f"Short jobs on this pool: {finished} finished, {len(harm)} harmed")


@pytest.fixture(scope="session")
def nodes():
    return {name: Host(_Inside(name)) for name in NODES}


@pytest.fixture
def edited_clone(tmp_path):
    """A copy of the project whose daemon has some code added to one file."""

    def edit(file, code):
        clone = tmp_path / "clone"
        shutil.copytree(PROJECT, clone, symlinks=True, ignore=shutil.ignore_patterns(".*"))
        with (clone / "plugins/module_utils/_daemon" / file).open("a") as source:
            source.write(code)
        return clone

    return edit
