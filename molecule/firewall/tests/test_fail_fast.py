"""poolnet_fail_fast beside each back end. Every node counts as a submit node here."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from lab.callers import call_as_a_blocked_schedd
from lab.faults import meanwhile, silent
from lab.playbooks import play
from lab.podman import shell, wait_for
from lab.pool import GATE, POOL, reboot, wait_until_formed

FIREWALL = ("site.yml", "--tags=firewall")
LISTEN = "systemd-run -q --collect --unit=peer nc -6lk 9618"
RELOAD = "firewall-cmd --reload; ufw reload; systemctl try-reload-or-restart nftables iptables"


def calls_to_the_gate():
    pairs = [(node.name, address) for node in POOL for address in (GATE.ipv4, GATE.ipv6)]
    with ThreadPoolExecutor(len(pairs)) as threads:
        return set(threads.map(call_as_a_blocked_schedd, *zip(*pairs)))


def assert_refused_and_forgiven():
    with silent("gate", 9618):
        assert calls_to_the_gate() == {"refused"}
    wait_for("the gate to be forgiven", lambda: calls_to_the_gate() == {"succeeded"}, 15)


@pytest.mark.idle
def test_it_works_beside_each_and_after_a_reload_and_a_reboot():
    with meanwhile("gate", LISTEN, "systemctl stop peer"):
        play(*FIREWALL, poolnet_submit_group="all", poolnet_fail_fast=True)
        assert_refused_and_forgiven()
        for node in POOL:
            shell(node.name, f"set +e; {RELOAD}", check=False)
        assert_refused_and_forgiven()
        for node in POOL:
            reboot(node.name)
        assert_refused_and_forgiven()
        wait_until_formed()
        play(*FIREWALL, pool_firewall_allow_cut_off=True)
        with silent("gate", 9618):
            assert calls_to_the_gate() == {"timed out"}
