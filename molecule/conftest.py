"""Fixtures for every scenario. Its tests run in order, and each leaves the pool as it found it."""

import shutil

import pytest
import testinfra
from lab.playbooks import PROJECT
from lab.podman import container
from lab.pool import NODES, POOL

SNAPSHOT = r"""
find /etc /usr/local /var/lib/poolnet /run/poolnet \( -type f -o -type l \) 2> /dev/null |
    grep -v -e '^/etc/sysctl.d/99-htcondor.conf' -e '^/etc/firewalld/zones/' -e '^/etc/mtab' \
        -e '^/etc/condor/.*\.\(pem\|key\)$' -e '^/etc/condor/known_hosts' \
        -e '^/etc/hosts' -e '^/etc/resolv.conf' |
    sort | xargs cksum 2> /dev/null
find /etc /usr/local /var/lib /run -name '*poolnet*' 2> /dev/null
nft --stateless list ruleset
sysctl net.core.somaxconn net.ipv4.tcp_max_syn_backlog net.ipv4.ip_local_port_range \
    net.ipv4.ip_local_reserved_ports net.ipv4.tcp_keepalive_time
"""


@pytest.fixture(scope="session")
def nodes():
    return {name: testinfra.get_host(f"podman://{container(name)}") for name in NODES}


@pytest.fixture(scope="session")
def snapshot(nodes):
    """All that the collection could change on each node, as a set of (node, line)."""
    return lambda: {
        (node.name, line)
        for node in POOL
        for line in nodes[node.name].run(SNAPSHOT).stdout.splitlines()
    }


@pytest.fixture(scope="session")
def serving(nodes):
    """The pid and the kind of a node's shared port daemon."""

    def find(name):
        rows = nodes[name].check_output("ps -o pid=,comm= --ppid $(pgrep -ox condor_master)")
        kinds = {"poolnet-port": "python", "condor_shared_p": "stock"}
        found = [row.split() for row in rows.splitlines()]
        return next(((kinds[comm], int(pid)) for pid, comm in found if comm in kinds), (None, 0))

    return find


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
