"""The collection installed outside the checkout, on ansible-core and nothing else."""

import sys
import sysconfig
from importlib.metadata import version

import pytest
import yaml
from daemon.rig.tools import TOOLS
from lab.nodes import serving
from lab.podman import shell
from lab.pool import INVENTORY, POOL, can_connect
from package.copies import Installed, build_tarball, make_clone, succeed
from package.public import MODULES, ROLES, entry_points

CORE = version("ansible-core")
EVERY_NODE = {node.name for node in POOL}
RESERVED = "net.ipv4.ip_local_reserved_ports"


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    venv = TOOLS / f"bare-{CORE}-python-{sysconfig.get_python_version()}"
    succeed("tools/install-venv", venv, sys.executable, f"ansible-core=={CORE}")
    bare = {"PATH": f"{venv}/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "PYTHONPATH": ""}
    clone = make_clone(tmp_path_factory.mktemp("clone"))

    def install(source):
        folder = tmp_path_factory.mktemp(source)
        origin = build_tarball(clone) if source == "tarball" else f"git+file://{clone}"
        return Installed(origin, folder, ANSIBLE_COLLECTIONS_SCAN_SYS_PATH="0", **bare)

    return install


@pytest.fixture(scope="module")
def installed(install):
    return install("tarball")


@pytest.fixture
def worker(nodes):
    """Whose daemon serves on worker1, whether it is tuned, and whether it shuts outsiders out."""
    return lambda: (
        serving("worker1")[0],
        "9618" in nodes["worker1"].check_output(f"sysctl {RESERVED}"),
        not can_connect("gate", "10.77.0.21"),
    )


def play(copy, *arguments, **environment):
    return copy.run("ansible-playbook", "-i", INVENTORY, *arguments, **environment)


def play_examples(copy, examples):
    (copy.folder / "examples.yml").write_text("\n".join(examples))
    # 2.16 warns of its own task that checks a role's arguments. Later ones show any of ours.
    warn = str(not CORE.startswith("2.16."))
    return play(copy, "examples.yml", ANSIBLE_DEPRECATION_WARNINGS=warn)


@pytest.mark.parametrize("source", ["tarball", "git"])
def test_the_playbooks_run_by_name(install, worker, source):
    copy = install(source)
    play(copy, "poolnet.htcondor.remove", "--limit=worker1")
    assert worker() == ("stock", False, False)
    assert play(copy, "poolnet.htcondor.site", "--limit=worker1").changed == {"worker1"}
    assert worker() == ("python", True, True)


def test_the_modules_examples_run(installed, nodes):
    logs = installed.folder / "ticket/logs"
    logs.mkdir(parents=True)
    (logs / "MasterLog").write_bytes(nodes["cm"].file("/var/log/condor/MasterLog").content)
    tasks = [
        task for name in MODULES for task in yaml.safe_load(installed.module(name)["examples"])
    ]
    # The other hosts' logs hold the faults that other tests caused, which health would fail on.
    header = {"hosts": "submit", "gather_facts": False}
    run = play_examples(installed, [yaml.safe_dump([header | {"tasks": tasks}])])
    assert f"ok={len(tasks)} " in run.output
    assert not run.changed


def test_the_roles_examples_run(installed, worker):
    def examples(entry_point):
        found = (entry_points(role).get(entry_point) for role in ROLES)
        return [each["examples"] for each in found if each]

    for node in EVERY_NODE:
        shell(node, "mkdir -p /var/lib/prometheus/node-exporter")
    assert play_examples(installed, examples("remove")).changed == EVERY_NODE
    assert worker() == ("stock", False, False)
    assert play_examples(installed, examples("main")).changed == EVERY_NODE
    assert worker() == ("python", True, True)
    assert (installed.folder / "pool-health.html").exists()
    play(installed, "poolnet.htcondor.site", "-e", "poolnet_batches=100%")  # the usual settings
