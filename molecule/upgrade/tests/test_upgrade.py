"""From each release to the working tree, and from there to nothing."""

import subprocess

import pytest
from daemon.rig.builds import RELEASES, shipped
from lab import jobs, short_jobs
from lab.callers import calling
from lab.nodes import serving, snapshot
from lab.playbooks import PROJECT, play
from lab.podman import shell
from lab.pool import POOL, can_connect

ENFORCED_AT_ONCE = ("0.1.0", "0.2.0")  # In later ones a first run only records callers.
SETTINGS = {
    "shared_port_metrics_file": "/var/lock/condor/pool.prom",
    "pool_sysctl_overrides": {"net.ipv4.ip_local_reserved_ports": "9618,40000"},
    "poolnet_nat_idle_timeout": 240,
}


@pytest.fixture(scope="module", params=RELEASES)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def release(version, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    tree = subprocess.check_output(["git", "archive", RELEASES[version]], cwd=PROJECT)
    subprocess.run(["tar", "-x"], input=tree, cwd=folder, check=True)
    return folder


@pytest.fixture
def start(release):
    """The release goes onto an idle pool, for the swap of 0.1.0 would harm short jobs."""
    before = snapshot()
    play("site.yml", folder=release, **SETTINGS)
    short_jobs.start()
    return before


def assert_removal_restores(start):
    play("playbooks/remove.yml")
    assert {serving(node.name).kind for node in POOL} == {"stock"}
    assert snapshot() == start
    assert not shell("submit1", "find /run/lock/condor -name '*.prom'")


@pytest.mark.idle
def test_an_upgrade_closes_no_port_and_removal_leaves_the_hosts_as_they_were(version, start):
    def open_to_strangers():
        return {can_connect("gate", node.ipv4) for node in POOL}

    before, expected = [serving(node.name) for node in POOL], {version not in ENFORCED_AT_ONCE}
    assert open_to_strangers() == expected
    with jobs.sleeping(4), calling("submit1") as outcomes:
        play("site.yml", **SETTINGS)
        assert [serving(node.name) for node in POOL] == before
        for node in POOL:
            assert shipped().version in shell(node.name, "poolnet-shared-port status")
        assert open_to_strangers() == expected
        assert not play("site.yml", **SETTINGS).changed
        assert_removal_restores(start)
    assert set(outcomes) == {"answered"}


@pytest.mark.idle
def test_the_release_is_removed_without_an_upgrade_first(start):
    with calling("submit1") as outcomes:
        assert_removal_restores(start)
    assert set(outcomes) == {"answered"}
