"""Ways in which sites' pools differ from the plain one, and are sound all the same."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from .faults import configured, meanwhile, restarted
from .podman import shell, wait_for, write

CE_CONFIG = "/etc/condor-ce/condor_config"
# As HTCondor-CE has it: root's own master, with a collector and a schedd behind port 9619.
_CE_SETTINGS = """\
RELEASE_DIR = /usr
LIBEXEC = /usr/libexec/condor
LOCAL_DIR = /var/lib/condor-ce
LOCAL_CONFIG_DIR = /etc/condor-ce/config.d
LOG = $(LOCAL_DIR)/log
LOCK = $(LOCAL_DIR)/lock
RUN = $(LOCK)
SPOOL = $(LOCAL_DIR)/spool
EXECUTE = $(LOCAL_DIR)/execute
use security:host_based
DAEMON_LIST = MASTER, COLLECTOR, SCHEDD
CONDOR_HOST = $(FULL_HOSTNAME)
COLLECTOR_HOST = $(FULL_HOSTNAME):9619
SHARED_PORT_PORT = 9619
ENABLE_KERNEL_TUNING = False
BASE_CGROUP =
"""
HAD = """\
DAEMON_LIST = $(DAEMON_LIST), HAD
HAD_USE_SHARED_PORT = True
HAD_LIST = cm.pool.test:9618, {second}.pool.test:9618
HAD_USE_PRIMARY = True
HAD_USE_REPLICATION = False
# An election takes many times this, and the default is 5.
HAD_CONNECTION_TIMEOUT = 2
MASTER_NEGOTIATOR_CONTROLLER = HAD
"""


def start_ce(node: str) -> None:
    write(node, CE_CONFIG, _CE_SETTINGS)
    folders = "-o condor -g condor log lock spool execute"
    shell(node, "mkdir -p /etc/condor-ce/config.d /var/lib/condor-ce")
    shell(node, f"cd /var/lib/condor-ce; install -d {folders}")
    shell(node, f"systemd-run --unit=condor-ce -E CONDOR_CONFIG={CE_CONFIG} condor_master -f")
    address = "ls /var/lib/condor-ce/spool/.schedd_address"
    wait_for("the CE", lambda: shell(node, address, check=False))


@contextlib.contextmanager
def second_htcondor(node: str) -> Iterator[None]:
    start_ce(node)
    with meanwhile(node, ":", "systemctl stop condor-ce; rm -r /etc/condor-ce /var/lib/condor-ce"):
        yield


@contextlib.contextmanager
def child_collector(*, forwards: bool = True) -> Iterator[None]:
    """worker1 reports to a child of the top collector."""
    child = "use FEATURE:ChildCollector(1)\nCOLLECTOR1.CONDOR_VIEW_CLASSAD_TYPES = "
    child += "Machine,Slot,StartD,DaemonMaster" if forwards else "Scheduler"
    with configured("cm", child):
        query = "condor_status -pool 'cm.pool.test?sock=collector1' -master && echo answers"
        wait_for("the child", lambda: "answers" in shell("worker1", query, check=False))
        with restarted("worker1", "COLLECTOR_HOST = $(CONDOR_HOST)?sock=collector1"):
            yield


@contextlib.contextmanager
def had_standby() -> Iterator[None]:
    """submit1 is the second central manager, too."""
    had = "COLLECTOR_HOST = cm.pool.test, submit1.pool.test\n" + HAD.format(second="submit1")
    had += "HAD_CONNECTION_TIMEOUT = 1\n"  # An election takes many times that.
    second = "DAEMON_LIST = $(DAEMON_LIST), COLLECTOR, NEGOTIATOR\n"

    def negotiates(node: str) -> bool:
        return bool(shell(node, "pgrep condor_negotiat", check=False))

    def all_answer() -> bool:
        calls = [f"condor_status -pool {name}.pool.test" for name in ("cm", "submit1")]
        script = "".join(f"timeout 2 {each} > /dev/null; " for each in (*calls, "condor_q"))
        return bool(shell("submit1", script + "echo yes", check=False))

    with restarted("submit1", second + had), restarted("cm", had):
        wait_for("HAD to settle", lambda: negotiates("cm") and not negotiates("submit1"))
        # Two collectors that start together can block each other, and the schedd, for 20 s.
        wait_for("the collectors and the schedd to answer", all_answer)
        yield
