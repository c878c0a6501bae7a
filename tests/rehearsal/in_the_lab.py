"""`make rehearsal-check`: the command itself, on sites that do not fit the lab as they are."""

import json
import socket
import subprocess
import sys

import pytest
from lab import image
from lab.playbooks import PROJECT
from lab.podman import shell
from lab.pool import down, new_lab
from rehearsal import controller
from rehearsal.folder import read_site
from rehearsal.pool import start_nodes

pytestmark = pytest.mark.timeout(3000)
PASSWORD = "not-for-any-report"
CALL = "/usr/bin/nc -z -w 1 127.0.0.1"
EVERY_NODE = """\
CONDOR_HOST = cm.example.org
UID_DOMAIN = example.org
NETWORK_INTERFACE = 192.0.2.*
LOG = /data/condor/log
LIBEXEC = /opt/condor/libexec
include : /etc/sysconfig/condor-site
use security:strong
SEC_DEFAULT_AUTHENTICATION_METHODS = FS, SSL
ALLOW_READ = 192.0.2.0/24
ALLOW_WRITE = *@example.org/192.0.2.0/24
ALLOW_DAEMON = host@example.org/*
"""
AWKWARD = {
    "central_manager": "use role:CentralManager\nDAEMON_LIST = $(DAEMON_LIST) SITE_AGENT\n",
    "submit": """\
use role:Submit
FLOCK_TO = cm.example.net
SUBMIT_REQUIREMENT_NAMES = Project
SUBMIT_REQUIREMENT_Project = ProjectName =!= undefined
""",
    "worker": """\
use role:Execute
EXECUTE = /scratch/condor
USER_JOB_WRAPPER = /usr/local/bin/site-wrapper
NUM_SLOTS_TYPE_1 = 1
SLOT_TYPE_1 = cpus=512
START = TARGET.ProjectName =!= undefined
""",
}
ROLES = {"central_manager": "central_manager", "submit": "submit", "worker": "execute"}
PLAIN = {
    f"{kind}/site.conf": f"CONDOR_HOST = 192.0.2.1\r\nuse role:get_htcondor_{role}\r\n"
    for kind, role in ROLES.items()
}


@pytest.fixture(autouse=True)
def _pool():
    yield
    down()


def site_of(folder, files):
    for name, text in files.items():
        (folder / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "site" / name).write_text(text)
    return folder / "site"


def rehearse(folder, files):
    command = [sys.executable, "-m", "rehearsal", site_of(folder, files), "--output", folder]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, check=False)
    print(done.stdout, done.stderr)
    return done.returncode, done.stdout + done.stderr


def test_neither_a_command_nor_a_lookup_reaches_this_machine(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as on_this_machine:
        call = f"{CALL} {on_this_machine.getsockname()[1]}; touch /tmp/called"
        files = {f"{kind}/site.conf": "CONDOR_HOST = cm.example.org\n" for kind in AWKWARD}
        files["submit/calls.conf"] = f"include command : \"/bin/sh -c '{call}'\"\n"
        lookup = f"{{{{ lookup('pipe', '{call}; echo 20') }}}}"
        files["group_vars/all.yml"] = json.dumps({"pool_smoke_timeout": lookup})
        site = read_site(site_of(tmp_path, files))
        image.build()
        new_lab()
        controller.start(site)
        controller.Inventory([config.host for config in start_nodes(site)], site)
        controller.playbook("flows")
        on_this_machine.setblocking(False)
        with pytest.raises(BlockingIOError):
            on_this_machine.accept()
    for node in ("submit1", "controller"):
        assert shell(node, "ls /tmp/called")
        assert not shell(node, "ip route show default; ip -6 route show default")
        assert not shell(node, "unshare --net true && echo it may", check=False)


def test_an_awkward_site_is_rehearsed(tmp_path):
    variables = {
        "ansible_connection": "local",
        "ansible_become_password": PASSWORD,
        "poolnet_worker_group": "execute",
        "poolnet_trusted_networks": ["monitor.example.org"],
        "pool_firewall_action": "drop",
        "pool_smoke_job_commands": {"My.ProjectName": '"test"'},
    }
    files = {f"{kind}/config.d/10-all": EVERY_NODE for kind in AWKWARD}
    files |= {f"{kind}/config.d/20-own": text for kind, text in AWKWARD.items()}
    files["group_vars/all.yml"] = json.dumps(variables)
    files["group_vars/execute.yml"] = "pool_watch_keep_days: 9\n"
    status, told = rehearse(tmp_path, files)
    assert status == 0
    assert "No job was harmed, nothing was refused" in told
    assert "Our shared port daemon serves on cm.example.org, lab-submit1.example.org" in told
    replaced = told.partition("Replaced, and so not rehearsed")[2]
    for name in (
        *("NETWORK_INTERFACE", "LIBEXEC", "10-all, line 6", "ALLOW_READ", "DAEMON_LIST"),
        *("SEC_DEFAULT_AUTHENTICATION_METHODS", "FLOCK_TO", "USER_JOB_WRAPPER", "SLOT_TYPE_1"),
        *("ansible_connection", "monitor.example.org"),
    ):
        assert name in replaced
    for kept in ("CONDOR_HOST", "START", "SUBMIT_REQUIREMENT_NAMES", "LOG", "EXECUTE"):
        assert f" {kept} (" not in replaced
    assert "of execute" not in told
    assert PASSWORD not in told + (tmp_path / "ansible.log").read_text()


def test_harm_is_told_with_its_step(tmp_path):
    """This policy evicts every job once the watcher has published its verdict."""
    files = PLAIN | {"worker/policy.conf": "PREEMPT = PoolnetStatus =!= undefined\n"}
    status, told = rehearse(tmp_path, files)
    assert status == 1
    assert "Jobs were harmed during site.yml." in told
    assert "before anything of ours" not in told
    assert ": evicted" in told


def test_a_refusal_is_told_with_its_reason(tmp_path):
    own = "MASTER.SHARED_PORT = $(LIBEXEC)/condor_shared_port\n"
    status, told = rehearse(tmp_path, PLAIN | {f"{kind}/port.conf": own for kind in ROLES})
    assert status == 1
    assert "site.yml refused or failed on lab-manager1.site.test, lab-submit1" in told
    assert "Refused, with nothing changed there:" in told
    assert "Jobs were harmed" not in told
    assert "CONDOR_HOST (every node): was 192.0.2.1, now lab-manager1.site.test" in told


def test_a_configuration_that_htcondor_cannot_read_is_named(tmp_path):
    files = {f"{kind}/site.conf": "CONDOR_HOST = cm\nwhat is this\n" for kind in AWKWARD}
    status, told = rehearse(tmp_path, files)
    assert status == 2
    assert "worker: HTCondor cannot read the configuration" in told
    assert "Line 2 while reading config source /etc/condor/config.d/site.conf" in told
    assert not (tmp_path / "rehearsal.txt").exists()
