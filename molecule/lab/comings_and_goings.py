"""Hosts that a sound pool has beside its busy ones: sleepers, and neighbours that flock."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from .faults import configured, dropping, meanwhile, restarted
from .podman import shell, wait_for, write
from .pool import GATE, NODES

_PLUGIN = "/usr/local/sbin/power-state"
# A container cannot be suspended, so the startd waits here instead. It has sent its ads by then.
_POWER_STATE = """\
#!/bin/sh
if [ "$1" = ad ]; then echo 'HibernationSupportedStates = "S3"'; exit; fi
touch /run/asleep
while [ -e /run/asleep ]; do sleep 1; done
"""
_HIBERNATION = f"""\
HIBERNATION_PLUGIN = {_PLUGIN}
HIBERNATION_OVERRIDE_WOL = True
# By default a startd never looks whether to sleep.
HIBERNATE_CHECK_INTERVAL = 5
HIBERNATE = ifThenElse(time() - EnteredCurrentState > 30, "S3", "NONE")
"""
_FLOCKING_FILE = "/etc/condor/config.d/99-flocking.config"
_FLOCKING = f"""\
CONDOR_HOST = {GATE.hostname}
use role:get_htcondor_central_manager
use role:get_htcondor_submit
TRUST_DOMAIN = cm.pool.test
FLOCK_TO = cm.pool.test
MIN_FLOCK_LEVEL = 1
"""


def switched_off(node: str) -> contextlib.AbstractContextManager[None]:
    """It resets every connection, or Ansible would wait on the one that it has."""
    return dropping(node, 'iif != "lo" meta l4proto tcp', "reject with tcp reset")


@contextlib.contextmanager
def asleep(worker: str) -> Iterator[None]:
    """Its startd hibernates, and the collector keeps its slots as offline ones."""
    write(worker, _PLUGIN, _POWER_STATE, "755")
    offline = "condor_status -constraint Offline -af Machine"
    with (
        configured("cm", "COLLECTOR_PERSISTENT_AD_LOG = $(SPOOL)/OfflineLog"),
        restarted(worker, _HIBERNATION, remedy=f"rm {_PLUGIN}"),
    ):
        wait_for("it to sleep", lambda: NODES[worker].hostname in shell("cm", offline))
        signal = "pkill -{} 'condor_|poolnet-'"
        wake = f"rm -f /run/asleep; {signal.format('CONT')}"
        with meanwhile(worker, signal.format("STOP"), wake), switched_off(worker):
            yield


@contextlib.contextmanager
def flocking_neighbour() -> Iterator[None]:
    """The gate is a pool of its own, whose schedd flocks to the lab's with a token of it."""
    file = "/etc/condor/tokens.d/pool"
    write(GATE.name, file, shell("cm", f"cat {file}") + "\n", "600")
    write(GATE.name, _FLOCKING_FILE, _FLOCKING)
    leave = f"systemctl stop condor; rm {_FLOCKING_FILE} {file}"
    with meanwhile(GATE.name, "systemctl start condor", leave):
        schedds = "condor_status -schedd -af Machine"
        wait_for("its schedd's ad", lambda: GATE.hostname in shell("cm", schedds))
        yield
