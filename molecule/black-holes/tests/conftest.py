"""Four workers whose policy would evict a job at once if START turned false for it."""

import functools

import pytest
from lab import black_holes, jobs
from lab.playbooks import play
from lab.podman import shell

POLICY = """\
START = TARGET.Banned =!= True
PREEMPT = ($(START)) =!= True
SUSPEND = START =!= True
WANT_SUSPEND = False
IS_OWNER = START =?= False
# On HTCondor 23 a starter that could not return its output keeps its slot this long, or 600 s.
MachineMaxVacateTime = 20
"""
# By the worker: static slots of a type with a START of its own, and a START for the startd alone.
OWN_SETTINGS = {
    "worker3": "SLOT_TYPE_1 = cpus=1\nNUM_SLOTS_TYPE_1 = 4\nSLOT_TYPE_1_PARTITIONABLE = False\n"
    "SLOT_TYPE_1_START = TARGET.Banned =!= True\n",
    "worker4": "STARTD.START = TARGET.Banned =!= True\n",
}
METRICS = "/var/tmp/poolnet.prom"
_figures = []


@functools.cache
def _pool():
    black_holes.up(POLICY, OWN_SETTINGS)


@pytest.fixture(autouse=True)
def _short_jobs_are_unharmed():
    """In place of the one that streams short jobs, which these faults are meant to harm."""
    _pool()
    yield
    jobs.remove_all()


@pytest.fixture
def deploy():
    """Runs site.yml, unless the pool has these variables already."""

    def with_variables(**variables):
        if repr(variables) != shell("cm", "cat /root/deployed", check=False):
            play("site.yml", "--tags=watch", pool_watch_metrics_file=METRICS, **variables)
            shell("cm", "cat > /root/deployed", stdin=repr(variables))

    return with_variables


@pytest.fixture
def figure(request):
    return lambda text: _figures.append(f"{request.node.name}: {text}")


def pytest_terminal_summary(terminalreporter):
    for each in _figures:
        terminalreporter.write_line(each)
