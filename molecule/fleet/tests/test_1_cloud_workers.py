"""Workers that the pool's inventory does not list, and that are admitted by their network."""

import secrets

import pytest
from lab import jobs, pool
from lab.playbooks import play
from lab.podman import PREFIX, container, podman, shell, wait_for
from lab.pool import NODES, STATE, Node, can_connect

LISTED = [NODES[name] for name in ("cm", "submit1", "worker1")]
CLOUD = "10.77.0.16/28, fd77::20/123"  # not the gate's
BUILDER = Node("builder", 80, "worker")
INSTANCE = Node("instance", 30, "worker", "execute")


def inventory(name, members):
    path = STATE / name
    path.write_text(pool.inventory_of(members))
    return path


@pytest.fixture(scope="module", autouse=True)
def _listed_pool():
    play("site.yml", inventory=inventory("listed", LISTED), pool_firewall_worker_networks=CLOUD)


def assert_is_ours_and_guarded(node):
    wait_for("our daemon", lambda: shell(node.name, "pgrep -x poolnet-port", check=False))
    assert shell(node.name, "sysctl -n net.ipv4.ip_local_reserved_ports") == "9618"
    for address in (node.ipv4, node.ipv6):
        assert can_connect("submit1", address)
        assert not can_connect("gate", address)


def test_a_worker_is_configured_alone_even_without_access_to_the_servers(snapshot):
    worker = NODES["worker2"]
    own = inventory("own", [*LISTED[:2], worker])
    servers = "[central_manager:vars]\nansible_port=1\n[submit:vars]\nansible_port=1\n"
    own.write_text(own.read_text() + servers)
    before = snapshot()
    run = play("site.yml", "--limit=worker2", inventory=own)
    assert {name for name, _line in snapshot() ^ before} == {"worker2"}
    assert "worker2: Handoffs were answered on the node and on 2 paths." in run.output
    assert "worker2: Not tested: the path from cm. Ansible cannot" in run.output
    assert_is_ours_and_guarded(worker)
    assert jobs.copy_files(2, worker.hostname) == 2


def test_an_image_built_without_systemd_boots_into_the_pool():
    baked = f"localhost/{PREFIX}-baked:{secrets.token_hex(4)}"
    pool.start(BUILDER, [], boot="mkdir -p /run/sshd; exec /usr/sbin/sshd -D")
    pool.admit_operator(BUILDER)
    run = play("site.yml", "--limit=builder", inventory=inventory("build", [*LISTED[:2], BUILDER]))
    assert "builder: HTCondor is not running: nothing was tested." in run.output
    podman("commit", "--quiet", container(BUILDER.name), baked)
    try:
        pool.start(INSTANCE, [*LISTED, INSTANCE], baked)
        pool.join(INSTANCE, shell("cm", "cat /etc/condor/passwords.d/POOL"))
        assert_is_ours_and_guarded(INSTANCE)
        assert jobs.copy_files(2, INSTANCE.hostname) == 2
    finally:
        podman("rmi", "--force", baked)
