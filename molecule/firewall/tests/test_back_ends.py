"""Every back end at once: firewalld on cm, ufw on submit1, nftables and iptables on the workers."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from lab import short_jobs
from lab.firewalls import wait_for_our_unit
from lab.nodes import snapshot
from lab.playbooks import attempt, play
from lab.pool import INVENTORY, NODES, POOL, can_connect, reboot, wait_until_formed

FIREWALL = ("site.yml", "--tags=firewall")
REMOVE_FIREWALL = ("playbooks/remove.yml", "--tags=firewall")
EVERY_NODE = {node.name for node in POOL}
RELOAD = {
    "cm": "firewall-cmd --reload",
    "submit1": "ufw reload",
    "worker1": "systemctl reload nftables",
    "worker2": "systemctl reload iptables",
}
TO_THE_GATE = "rule family=ipv4 source address=10.77.0.99 port port=9618 protocol=tcp accept"
UNDO_ADVICE = {
    "cm": "firewall-cmd --permanent --remove-port=9618/tcp && firewall-cmd --reload",
    "submit1": "ufw delete allow 9618/tcp",
    "worker1": "nft delete rule inet filter input handle"
    " $(nft -a list chain inet filter input | sed -n 's/.*dport 9618 accept # handle //p')",
    "worker2": "for tool in iptables ip6tables; do"
    " $tool -D INPUT -p tcp --dport 9618 -j ACCEPT; done",
}


def admitted(source, port=9618, among=EVERY_NODE):
    """The nodes that let `source` in. Both address families must agree."""
    others = sorted(set(among) - {source})
    addresses = [address for name in others for address in (NODES[name].ipv4, NODES[name].ipv6)]
    with ThreadPoolExecutor(8) as threads:
        opens = list(threads.map(lambda address: can_connect(source, address, port), addresses))
    assert opens[::2] == opens[1::2], dict(zip(addresses, opens))
    return {name for name, is_open in zip(others, opens[::2]) if is_open}


def assert_rules_hold():
    assert admitted("cm") == {"submit1", "worker1", "worker2"}
    assert admitted("worker1") == {"cm", "submit1"}
    assert admitted("gate") == set()
    assert admitted("gate", 8080) == EVERY_NODE


@pytest.mark.idle
@pytest.mark.closed
def test_the_sites_firewalls_start_out_closed():
    assert admitted("cm") | admitted("worker1") == set()
    assert admitted("gate", 8080) == EVERY_NODE


@pytest.mark.idle
@pytest.mark.closed
def test_a_run_with_no_settings_opens_each_to_the_pool_and_refuses_nobody_new(nodes):
    nodes["cm"].check_output(f"firewall-cmd --add-rich-rule='{TO_THE_GATE}'")
    unset = {"pool_firewall_action": "", "pool_firewall_chain": ""}
    assert play(*FIREWALL, **unset).changed == EVERY_NODE
    assert admitted("cm") == {"submit1", "worker1", "worker2"}
    assert admitted("worker1") == {"cm", "submit1"}
    assert {node.name for node in POOL if can_connect("gate", node.ipv4)} == {"cm"}
    assert not play(*FIREWALL, **unset).changed
    play(*REMOVE_FIREWALL, pool_firewall_allow_cut_off=True)
    nodes["cm"].check_output("firewall-cmd --reload")


@pytest.mark.idle
@pytest.mark.closed
def test_a_firewall_that_is_off_is_never_turned_on(nodes):
    run = attempt(*FIREWALL, "--limit=worker2", pool_firewall_backend="firewalld")
    assert "we never turn a firewall on" in run.output
    assert not nodes["worker2"].service("firewalld").is_running


@pytest.mark.idle
@pytest.mark.closed
def test_check_mode_names_each_back_end_and_changes_nothing(start):
    run = play(*FIREWALL, "--check", "--diff")
    assert run.changed == EVERY_NODE
    named = set(re.findall(r"after: (\w+) rules", run.output))
    assert named == {"firewalld", "ufw", "nftables", "iptables"}
    assert snapshot() == start


@pytest.mark.idle
@pytest.mark.closed
def test_peers_get_in_outsiders_do_not_and_foreign_rules_stay(nodes):
    nodes["cm"].check_output("firewall-cmd --add-port=8081/tcp")
    assert play(*FIREWALL).changed == EVERY_NODE
    assert_rules_hold()
    assert nodes["cm"].check_output("firewall-cmd --query-port=8081/tcp") == "yes"
    nodes["cm"].check_output("firewall-cmd --remove-port=8081/tcp")


def test_a_second_run_changes_nothing_and_limit_shrinks_no_list():
    assert not play(*FIREWALL).changed
    assert not play(*FIREWALL, "--limit=submit1", "--check").changed


@pytest.mark.idle
def test_the_rules_outlast_the_firewalls_own_reload(nodes):
    for name, reload in RELOAD.items():
        nodes[name].check_output(reload)
    wait_for_our_unit(*RELOAD)
    assert_rules_hold()
    assert 'ipset="poolnet-pool6"' in nodes["cm"].check_output("firewall-cmd --list-rich-rules")
    assert not play(*FIREWALL).changed


@pytest.mark.idle
def test_the_rules_outlast_a_reboot():
    for name in RELOAD:
        reboot(name)
    wait_until_formed()
    assert_rules_hold()
    assert not play("site.yml", "--tags=firewall,smoke").changed


def test_a_connected_peer_or_an_advertised_address_is_not_cut_off_unasked():
    before = snapshot()
    inventory = INVENTORY.with_name("no-ipv6.ini")
    inventory.write_text(INVENTORY.read_text().replace(",fd77::11", ""))
    run = attempt(*FIREWALL, "--limit=!submit1", "--check", inventory=inventory)
    assert run.failed == EVERY_NODE - {"submit1"}
    assert "would shut out fd77::11 (advertised by submit1.pool.test)" in run.output
    inventory.write_text(re.sub(r"worker2 .*\n", "", INVENTORY.read_text()))
    run = attempt(*FIREWALL, "--limit=cm", inventory=inventory)
    assert "10.77.0.22 (advertised by worker2.pool.test; connected to port 9618 now)" in run.output
    assert "pool_firewall_allow_cut_off=true" in run.output
    assert snapshot() == before


@pytest.mark.parametrize("removed", ["cm", "worker1"])
@pytest.mark.idle
def test_a_host_removed_from_the_inventory_is_out(removed):
    inventory = INVENTORY.with_name("smaller.ini")
    inventory.write_text(re.sub(rf"\n{removed} .*", "", INVENTORY.read_text()))
    play(*FIREWALL, inventory=inventory, pool_firewall_allow_cut_off=True)
    assert admitted(removed) == set()
    assert admitted("submit1") == EVERY_NODE - {"submit1"}
    play(*FIREWALL)


def test_each_option_opens_its_own_flow_alone(nodes):
    play(
        *FIREWALL,
        pool_firewall_mpi_ports="4444-4500",
        pool_firewall_ha_ports=[51450],
        pool_firewall_inbound_ports="9700:9710",
        pool_firewall_collector_udp="yes",
        pool_firewall_worker_networks="10.77.0.99/30, fd77::99",
        pool_firewall_action="Reject",
    )
    assert admitted("gate") == admitted("gate", 9700) == {"cm", "submit1"}
    assert admitted("worker1", 4444) == {"worker2"}
    assert admitted("gate", 4444) == {"worker1", "worker2"}
    assert admitted("cm", 4444) == admitted("submit1", 51450) == set()
    for address, port in (("10.77.0.21", 9618), ("fd77::22", 9618), ("10.77.0.10", 51450)):
        assert "refused" in nodes["gate"].run(f"nc -zv -w 2 {address} {port}").stderr
    rules = nodes["cm"].check_output("firewall-cmd --list-rich-rules")
    assert 'ipset="poolnet-pool4" port port="9618" protocol="udp" accept' in rules
    play(*FIREWALL)
    assert_rules_hold()
    assert admitted("worker1", 4444) == set()


def test_a_change_that_cuts_ssh_is_refused_and_if_forced_undoes_itself():
    before = snapshot()
    run = attempt(*FIREWALL, "--limit=worker1", pool_firewall_inbound_ports="22")
    assert "10.77.0.99 (connected to port 22 now)" in run.output

    def force(name):
        return attempt(
            *FIREWALL,
            f"--limit={name}",
            pool_firewall_inbound_ports="22",
            pool_firewall_allow_cut_off=True,
            pool_firewall_rollback_seconds=20,
        )

    with ThreadPoolExecutor() as threads:
        for name, run in zip(EVERY_NODE, threads.map(force, EVERY_NODE)):
            assert run.failed == {name}
            assert "they were not kept. The old rules are back." in run.output
    assert admitted("gate", 22) == EVERY_NODE
    assert_rules_hold()
    assert not play(*FIREWALL).changed
    assert snapshot() == before


@pytest.mark.idle
def test_rules_that_somebody_flushed_are_put_back(nodes):
    nodes["cm"].check_output("firewall-cmd --reload")  # which brings the ipsets into use
    nodes["cm"].check_output("firewall-cmd --ipset=poolnet-pool4 --remove-entry=10.77.0.21")
    nodes["submit1"].check_output("iptables -D ufw-before-input -j poolnet-ufw")
    nodes["worker1"].check_output("nft delete table inet poolnet")
    nodes["worker2"].check_output("ip6tables -F poolnet-iptables-pool")
    assert play(*FIREWALL).changed == EVERY_NODE
    assert_rules_hold()


@pytest.mark.idle
def test_removal_that_would_close_the_port_is_refused_unless_allowed():
    before = snapshot()
    for name in EVERY_NODE:
        run = attempt(*REMOVE_FIREWALL, f"--limit={name}")
        assert run.failed == {name}
        assert "own firewall would close 9618/tcp to 10.77.0." in run.output
        assert "pool_firewall_allow_cut_off=true" in run.output
    assert snapshot() == before
    assert_rules_hold()
    play(*REMOVE_FIREWALL, pool_firewall_allow_cut_off=True)
    assert admitted("cm") | admitted("worker1") == set()


def test_removal_after_the_advice_keeps_the_pool_open_and_restores_the_start(nodes, start):
    for name in EVERY_NODE:
        refused = attempt(*REMOVE_FIREWALL, "--check", f"--limit={name}")
        assert refused.failed == {name}
        nodes[name].check_output(re.search("admits everyone: `(.*?)`", refused.output)[1])
    before = snapshot()
    assert play("playbooks/remove.yml", "--check", "--diff").changed == EVERY_NODE
    assert snapshot() == before
    play("playbooks/remove.yml")
    assert admitted("gate") == EVERY_NODE
    assert not play("playbooks/remove.yml").changed
    # firewalld has no way to drop a live ipset, so ours stay, empty, until its next reload.
    assert not nodes["cm"].run("firewall-cmd --ipset=poolnet-pool4 --get-entries").stdout.strip()
    short_jobs.stop()
    for name, undo in UNDO_ADVICE.items():
        nodes[name].check_output(undo)
    assert snapshot() == start
