"""Real processes under HTCondor's names, in a PID namespace of their own."""

import subprocess
import sys
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.layout import (
    configured_port,
    parse_collectors,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.master import (
    find_master,
    has_jobs,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.processes import find_process
from given_config import Given

# Takes the first name of its path, starts the rest below itself, and then runs its code.
PROCESS = """
import fcntl, os, socket, subprocess, sys, time
name, _slash, below = sys.argv[1].partition("/")
open("/proc/self/comm", "w").write(name)
if below:
    subprocess.Popen([sys.executable, sys.argv[0], below, *sys.argv[2:]])
else:
    exec(os.environ["CODE"])
    print(flush=True)
time.sleep(60)
"""
LISTEN = "s = socket.socket(1); s.bind(f'\\0cookie/master_{os.getpid()}_abcd'); s.listen()"
LOCK = "f = open('/run/InstanceLock', 'w'); fcntl.lockf(f, fcntl.LOCK_EX)"


def start(path, *arguments, code=""):
    Path("/run/process.py").write_text(PROCESS)
    command = [sys.executable, "/run/process.py", path, *arguments]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env={"CODE": code})
    process.stdout.readline()
    return process


def ours():
    return Given(MASTER_ADDRESS_FILE="/run/address", LOCK="/run")


@pytest.mark.scratch_node
def test_the_master_is_the_one_that_this_configuration_names():
    other = start("condor_master")
    assert find_master(ours()) is None
    # Left by a crash, with a pid that the other has now.
    Path("/run/address").write_text(f"<127.0.0.1:9618?sock=master_{other.pid}_abcd>\n")
    assert find_master(ours()) is None
    starting = start("condor_master", code=LOCK)
    assert find_master(ours()).pid == starting.pid
    starting.kill()
    running = start("condor_master", code=LISTEN)
    Path("/run/address").write_text(f"<127.0.0.1:0?sock=master_{running.pid}_abcd>\n")
    assert find_master(ours()).pid == running.pid


@pytest.mark.scratch_node
@pytest.mark.parametrize(
    ("below", "arguments", "is_job"),
    [
        ("condor_startd/condor_starter", [], True),
        ("condor_startd/condor_starter", ["-classad"], False),
        ("condor_schedd/condor_shadow", [], True),
        ("condor_schedd/condor_shadow", ["-classad"], False),
        ("condor_schedd/my_local_job", ["-classad"], True),
        ("condor_schedd/condor_schedd", [], False),
    ],
)
def test_what_counts_as_a_job(below, arguments, is_job):
    idle, busy = start("condor_master"), start(f"condor_master/{below}", *arguments)
    assert has_jobs(find_process(busy.pid)) == is_job
    assert not has_jobs(find_process(idle.pid))


def test_collector_host_in_each_of_its_forms():
    text = "cm, cm:9700 [2001:db8::1]:1?sock=c1,<192.0.2.1:2?addrs=x&sock=collector> cm:99999"
    assert parse_collectors(text, 9618) == [
        ("cm", 9618, ""),
        ("cm", 9700, ""),
        ("2001:db8::1", 1, "c1"),
        ("192.0.2.1", 2, "collector"),
    ]


@pytest.mark.scratch_node  # where no name resolves
@pytest.mark.parametrize(
    ("values", "port"),
    [
        ({"COLLECTOR_HOST": "cm.example.org"}, 9618),
        ({"COLLECTOR_HOST": "other.example.org:1, CM:2, cm:3"}, 2),
        ({"COLLECTOR_HOST": "cm", "COLLECTOR_PORT": "4"}, 4),
        ({"COLLECTOR_HOST": "127.0.0.1:5"}, 5),
        ({"COLLECTOR_HOST": "other.example.org:1"}, 9700),
        ({"COLLECTOR_HOST": "cm", "COLLECTOR_USES_SHARED_PORT": "False"}, 9700),
        ({"COLLECTOR_HOST": "cm", "DAEMON_LIST": "MASTER, STARTD"}, 9700),
        ({"COLLECTOR_HOST": "cm", "SHARED_PORT_ARGS": "-f -p 6"}, 6),
    ],
)
def test_the_port_that_the_master_would_open(values, port):
    site = {
        "FULL_HOSTNAME": "cm.example.org",
        "DAEMON_LIST": "MASTER collector",
        "SHARED_PORT_PORT": "9700",
    }
    assert configured_port(Given(**site | values)) == port
