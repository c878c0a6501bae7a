"""Workers that the pool's inventory does not list, and that are admitted by their network."""

import re
import secrets

import pytest
from lab import jobs, pool
from lab.nodes import snapshot
from lab.playbooks import attempt, play
from lab.podman import PREFIX, container, podman, shell, wait_for
from lab.pool import NODES, STATE, Node, can_connect

LISTED = [NODES[name] for name in ("cm", "submit1", "worker1")]
CLOUD = "10.77.0.16/28, fd77::20/123"  # not the gate's
DROP = {"pool_firewall_action": "drop"}
FIREWALLS = {
    "nftables": "true",
    "firewalld": "systemctl enable firewalld",
    "ufw": "systemctl enable ufw; sed -i s/ENABLED=no/ENABLED=yes/ /etc/ufw/ufw.conf",
}


def inventory(name, members):
    path = STATE / name
    path.write_text(pool.inventory_of(members))
    return path


@pytest.fixture(scope="module", autouse=True)
def _listed_pool():
    listed = inventory("listed", LISTED)
    play("site.yml", inventory=listed, pool_firewall_worker_networks=CLOUD, **DROP)


def assert_is_ours_and_guarded(node):
    wait_for("our daemon", lambda: shell(node.name, "pgrep -x poolnet-port", check=False))
    assert shell(node.name, "sysctl -n net.ipv4.ip_local_reserved_ports") == "9618"
    for address in (node.ipv4, node.ipv6):
        assert can_connect("submit1", address)
        assert not can_connect("gate", address)


def test_a_worker_is_configured_alone_even_without_access_to_the_servers():
    worker = NODES["worker2"]
    own = inventory("own", [*LISTED[:2], worker])
    servers = "[central_manager:vars]\nansible_port=1\n[submit:vars]\nansible_port=1\n"
    own.write_text(own.read_text() + servers)
    play("playbooks/remove.yml", "--limit=worker2")
    before = snapshot()
    run = play("site.yml", "--limit=worker2", inventory=own, **DROP)
    assert {name for name, _line in snapshot() ^ before} == {"worker2"}
    assert "worker2: Handoffs were answered on the node and on 2 paths." in run.output
    assert "worker2: Not tested: the path from cm. Ansible cannot" in run.output
    assert_is_ours_and_guarded(worker)
    assert jobs.copy_files(2, worker.hostname) == 2


@pytest.mark.parametrize("firewall", FIREWALLS)
def test_an_image_built_without_systemd_boots_into_the_pool(firewall):
    number = 28 + list(FIREWALLS).index(firewall)
    instance = Node(f"instance{number}", number, "worker", "execute")
    baked = f"localhost/{PREFIX}-baked:{secrets.token_hex(4)}"
    builder = Node(f"builder{number}", 50 + number, "worker")
    pool.start(builder, [], boot="mkdir -p /run/sshd; exec /usr/sbin/sshd -D")
    pool.admit_operator(builder)
    shell(builder.name, FIREWALLS[firewall])
    build = {"inventory": inventory("build", [*LISTED[:2], builder])} | DROP
    run = play("site.yml", "--limit=worker", **build)
    assert f"{builder.name}: HTCondor is not running: nothing was tested." in run.output
    assert not play("site.yml", "--limit=worker", **build).changed
    podman("commit", "--quiet", container(builder.name), baked)
    try:
        pool.start(instance, [*LISTED, instance], baked)
        pool.join(instance, shell("cm", "cat /etc/condor/passwords.d/POOL"))
        assert_is_ours_and_guarded(instance)
        assert f'"backend": "{firewall}"' in shell(
            instance.name, "cat /var/lib/poolnet/firewall.json"
        )
        assert jobs.copy_files(2, instance.hostname) == 2
    finally:
        podman("rmi", "--force", baked)


@pytest.mark.idle("worker2")
def test_a_host_that_the_servers_do_not_yet_admit_is_told_how_to_join():
    play(
        "site.yml", "--tags=firewall", inventory=STATE / "listed", pool_firewall_allow_cut_off=True
    )
    run = attempt("site.yml", "--limit=worker2", pool_smoke_timeout=2)
    assert run.failed == {"worker2"}
    advice = re.search(r"admit it first: (site.yml [-\w ,]+)", run.output)
    play(*advice[1].split())
    play("site.yml", "--limit=worker2")
    play(
        "site.yml",
        "--tags=firewall",
        inventory=STATE / "listed",
        pool_firewall_worker_networks=CLOUD,
    )
