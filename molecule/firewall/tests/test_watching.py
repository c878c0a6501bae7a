"""From watching to enforcing, on all four back ends, under jobs."""

import re

from lab.health import fleet
from lab.playbooks import attempt, play
from lab.podman import shell, wait_for
from lab.pool import GATE, INVENTORY, NODES, POOL, can_connect

FIREWALL = ("site.yml", "--tags=firewall")
OPEN = {
    "cm": ("firewall-cmd --add-port=9618/tcp", "firewall-cmd --remove-port=9618/tcp"),
    "submit1": ("ufw allow 9618/tcp", "ufw delete allow 9618/tcp"),
    "worker1": (
        "nft add rule inet filter input tcp dport 9618 accept",
        (
            "nft delete rule inet filter input handle"
            " $(nft -a list chain inet filter input | sed -n 's/.*dport 9618 accept # handle //p')"
        ),
    ),
    "worker2": (
        "iptables -A INPUT -p tcp --dport 9618 -j ACCEPT",
        "iptables -D INPUT -p tcp --dport 9618 -j ACCEPT",
    ),
}


def stranger_gets_in():
    return {can_connect(GATE.name, node.ipv4) for node in POOL}


def strangers_calls():
    _run, report = fleet(pool_health_since="3s")
    return [
        (each["port"], each["is_refused"], each["host"], each["to_admit"])
        for entry in report["hosts"].values()
        for each in entry["callers"]
        if each["address"] == GATE.ipv4 and each["port"] == 9618 and each["calls"]
    ]


def test_a_caller_that_was_seen_once_is_listed_and_holds_enforcing_up_until_it_is_let_go():
    offer = f'poolnet_trusted_networks: [..., "{GATE.ipv4}"]'
    for name, (opening, _closing) in OPEN.items():
        shell(name, opening)
    shell("worker2", "ip6tables -A INPUT -p tcp --dport 9618 -j ACCEPT")
    play(*FIREWALL, pool_firewall_action="observe")
    assert stranger_gets_in() == {True}
    assert strangers_calls() == [(9618, False, "", offer)] * len(POOL)
    run = attempt(*FIREWALL, "--check")
    refusal = f"The new rules would shut out {GATE.ipv4} (1 call to port 9618 on record)"
    assert all(f"{name}: {refusal}" in run.output for name in OPEN), run.output
    run = play(*FIREWALL, pool_firewall_let_go=GATE.ipv4)
    told = "".join(re.findall(r"(.*): Your own rules open 9618/tcp", run.output))
    assert all(name in told for name in OPEN), run.output
    assert stranger_gets_in() == {False}
    assert strangers_calls() == [(9618, True, "", offer)] * len(POOL)
    for name, (_opening, closing) in OPEN.items():
        shell(name, closing)
    shell("worker2", "ip6tables -D INPUT -p tcp --dport 9618 -j ACCEPT")


def test_a_refused_host_of_the_pool_is_the_first_finding():
    inventory, lost = INVENTORY.with_name("no-ipv6.ini"), NODES["worker1"].ipv6
    inventory.write_text(INVENTORY.read_text().replace(f",{lost}", ""))
    play(*FIREWALL, "--limit=submit1", inventory=inventory, pool_firewall_let_go=lost)
    wait_for("a refusal", lambda: not can_connect("worker1", NODES["submit1"].ipv6))
    causes = fleet()[1]["causes"]
    assert (causes[0]["id"], "submit1" in causes[0]["hosts"]) == ("member_refused", True), causes
    play(*FIREWALL)
    assert fleet(pool_health_since="3s")[1]["hosts"]["submit1"]["status"] == "healthy"
