"""What happens to a firewall over the years, on one node."""

import contextlib
import functools
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from lab import image
from lab.bare import NODE, PEER, STRANGER, admitted, deploy, remove, scattered, what_is_left
from lab.firewalls import RELOAD, SITE_CHAIN, start_firewall, wait_for_our_unit
from lab.podman import shell, wait_for, write
from lab.pool import NODES, can_connect, reboot

each_firewall = pytest.mark.parametrize("firewall", RELOAD)
# From each to each of the others, once.
MOVES = "nftables iptables ufw firewalld nftables ufw nftables firewalld iptables firewalld ufw"
MOVES += " iptables nftables"
CALLER = """
import os, socket, sys, time
open("/root/calling", "w").close()
outcomes, end = set(), time.monotonic() + 900
while os.path.exists("/root/calling") and time.monotonic() < end:
    try:
        socket.create_connection((sys.argv[1], 9618), 30).close()
        outcomes.add("in")
    except ConnectionResetError:
        outcomes.add("in")
    except OSError:
        outcomes.add("out")
    time.sleep(0.03)
print(*sorted(outcomes), file=open("/root/outcomes", "w"))
"""


def passes(run):
    assert run.status == 0, run.output
    return run


def settings_for(firewall):
    return {"pool_firewall_chain": SITE_CHAIN} if firewall == "nftables" else {}


@contextlib.contextmanager
def no_gap():
    """Under pool_firewall_action: reject, a gap either way shows in the next call."""
    for name in (PEER, STRANGER):
        write(name, "/root/caller.py", CALLER)
        start = f"systemd-run --quiet --collect python3 /root/caller.py {NODES[NODE].ipv4}"
        shell(name, f"rm -f /root/outcomes; {start}")
    try:
        yield
    finally:
        for name in (PEER, STRANGER):
            shell(name, "rm /root/calling")
    for name, expected in {PEER: "in", STRANGER: "out"}.items():
        wait_for("the last call", lambda at=name: shell(at, "cat /root/outcomes", check=False))
        assert shell(name, "cat /root/outcomes") == expected


@each_firewall
def test_rules_outlast_a_reload_and_a_reboot_and_go_though_their_state_is_lost(firewall):
    start_firewall(NODE, firewall)
    assert admitted() == []
    assert passes(deploy(**settings_for(firewall))).changed
    assert admitted() == [PEER]
    for event in (lambda: shell(NODE, RELOAD[firewall]), lambda: reboot(NODE)):
        event()
        wait_for_our_unit(NODE)
        assert admitted() == [PEER]
        assert can_connect(STRANGER, NODES[NODE].ipv4, 8080)
        assert NODES[STRANGER].ipv6 in shell(NODE, "nft list set inet poolnet_callers refused6")
        assert not passes(deploy(**settings_for(firewall))).changed
    shell(NODE, "rm /var/lib/poolnet/firewall.json")
    assert passes(remove()).changed
    assert (admitted(), what_is_left()) == ([], [])


def test_rules_move_between_any_two_back_ends_with_no_gap():
    shell(NODE, "firewall-offline-cmd --set-default-zone=trusted; ufw default allow")
    start_firewall(NODE, "firewalld")
    start_firewall(NODE, "ufw")
    first, *others = MOVES.split()
    passes(deploy(pool_firewall_backend=first, pool_firewall_action="reject"))
    with no_gap():
        for old, new in zip([first, *others], others):
            run = passes(deploy(pool_firewall_backend=new, pool_firewall_action="reject"))
            assert f"removed {old} rules" in run.output
    assert not [line for line in what_is_left() if "ufw" in line or "firewalld" in line]
    passes(remove())
    assert (admitted(), what_is_left()) == ([PEER, STRANGER], [])


def test_rules_follow_the_site_to_its_new_firewall_and_none_stay_in_the_old():
    passes(deploy())
    start_firewall(NODE, "ufw")
    assert admitted() == []
    assert "created ufw rules" in passes(deploy()).output
    assert admitted() == [PEER]
    shell(NODE, "ufw disable")
    start_firewall(NODE, "firewalld")
    passes(deploy())
    assert admitted() == [PEER]
    assert not [line for line in what_is_left() if "ufw" in line]
    shell(NODE, "systemctl disable --now firewalld")
    passes(remove())
    assert what_is_left() == []


def test_where_the_sites_rules_cannot_be_read_a_peers_call_decides():
    chain = "table inet site {{ chain pre {{ type filter hook input priority 0; {}; }}; }}"
    shell(NODE, f"nft '{chain.format('tcp dport 9618 meta mark 0 drop')}'")
    run = deploy()
    assert f"no call from {PEER} got through to port 9618" in run.output, run.output
    assert (run.failed, what_is_left()[1:]) == ({NODE}, [])
    shell(NODE, f"nft 'flush ruleset; {chain.format('tcp dport 9618 meta mark 1 drop')}'")
    assert f"A call from {PEER} got through the chain 'inet site pre'" in passes(deploy()).output
    assert admitted() == [PEER]
    assert not passes(deploy()).changed


def test_a_final_reject_of_iptables_is_seen_from_nftables():
    shell(NODE, "iptables -A INPUT -p tcp ! --dport 22 --syn -j REJECT")
    assert "'ip filter INPUT' would drop" in deploy(pool_firewall_backend="nftables").output


@pytest.mark.parametrize("engine", ["nftables", "iptables"])
def test_firewalld_without_ipset_is_whole_after_a_reload(engine):
    shell(NODE, "rm -f /usr/sbin/ipset /sbin/ipset")
    shell(NODE, f"sed -i 's/^FirewallBackend=.*/FirewallBackend={engine}/' /etc/firewalld/*.conf")
    start_firewall(NODE, "firewalld")
    passes(deploy())
    assert shell(NODE, "firewall-cmd -q --reload; firewall-cmd --state") == "running"
    assert admitted() == [PEER]
    assert not can_connect(STRANGER, NODES[NODE].ipv4, 4444)


def test_a_containers_network_is_no_drift():
    start_firewall(NODE, "firewalld")
    passes(deploy())
    shell(NODE, "firewall-cmd --zone=trusted --add-source=10.88.0.0/16")
    if image.RELEASE == "bookworm":
        network = {"name": "n", "id": "0", "driver": "bridge", "network_interface": "podman0"}
        network |= dict.fromkeys(("dns_enabled", "internal", "ipv6_enabled"), False)
        network["subnets"] = [{"subnet": "10.89.0.0/24", "gateway": "10.89.0.1"}]
        options = {"container_id": "c", "container_name": "c", "network_info": {"n": network}}
        options["networks"] = {"n": {"interface_name": "eth0", "static_ips": ["10.89.0.2"]}}
        setup = "ip netns add c; /usr/lib/podman/netavark setup /run/netns/c"
        shell(NODE, setup, stdin=json.dumps(options))
        assert "NETAVARK" in shell(NODE, "iptables-save")
    assert not passes(deploy()).changed
    assert admitted() == [PEER]


def test_an_active_ufw_is_found_in_french():
    start_firewall(NODE, "ufw")
    # Where Ubuntu's language packs have it.
    shell(NODE, "install -D /usr/share/ufw/messages/fr.mo /usr/share/locale/fr/LC_MESSAGES/ufw.mo")
    write(NODE, "/etc/french", "LANGUAGE=fr_FR\n")
    write(NODE, "/etc/sudoers.d/french", "Defaults env_file=/etc/french\n", "440")
    assert "actif" in shell(NODE, "sudo ufw status", user="operator1")
    assert "created ufw rules" in passes(deploy()).output


def test_firewalld_takes_5000_scattered_peers_at_the_default_settings():
    start_firewall(NODE, "firewalld")
    reject = {"pool_firewall_action": "reject"}
    passes(deploy(**reject))
    with no_gap():
        passes(deploy(*scattered(5000), **reject))
        assert not passes(deploy(*scattered(5000), **reject)).changed
    shell(NODE, RELOAD["firewalld"])
    with no_gap():
        passes(deploy(*scattered(5000), **reject))
        assert not passes(deploy(*scattered(5000), **reject)).changed
        assert "The inventory has lost 4,500" in deploy(*scattered(500), **reject).output
        passes(deploy(*scattered(500), **reject, pool_firewall_allow_cut_off=True))
    passes(remove())
    assert what_is_left() == []


def test_many_peers_stay_guarded_after_firewalld_saves_its_runtime_rules():
    start_firewall(NODE, "firewalld")
    passes(deploy(*scattered(150)))
    shell(NODE, "firewall-cmd --runtime-to-permanent")
    reboot(NODE)
    assert admitted() == [PEER]
    passes(deploy(*scattered(150)))
    assert admitted() == [PEER]
    passes(remove())
    assert (admitted(), what_is_left()) == ([], [])


@pytest.mark.parametrize("opened_to", ["nobody", "the stranger", "everybody"])
def test_a_first_run_with_many_peers_on_firewalld_changes_nothing_for_a_stranger(opened_to):
    start_firewall(NODE, "firewalld")
    rule = "--add-rich-rule='rule priority=-1 family={} source address={}"
    rule += " port port=9618 protocol=tcp accept'"
    stranger = {"ipv4": NODES[STRANGER].ipv4, "ipv6": NODES[STRANGER].ipv6}
    opening = {
        "nobody": "--state",
        "the stranger": " ".join(rule.format(*each) for each in stranger.items()),
        "everybody": "--add-port=9618/tcp",
    }
    shell(NODE, f"firewall-cmd {opening[opened_to]}; firewall-cmd --runtime-to-permanent")
    first_run = functools.partial(deploy, *scattered(110), pool_firewall_action="")
    expected = [PEER] if opened_to == "nobody" else [PEER, STRANGER]
    assert passes(first_run()).changed
    assert admitted() == expected
    assert not passes(first_run()).changed
    shell(NODE, RELOAD["firewalld"])
    assert admitted() == expected
    passes(first_run())
    assert "poolnet_screen" not in shell(NODE, "nft list tables")
    assert admitted() == expected


def test_legacy_rules_beside_nft_are_seen_and_the_pool_is_admitted_through_them():
    for tool in ("iptables-legacy", "ip6tables-legacy"):
        shell(NODE, f"{tool} -A INPUT -p tcp --dport 9618 -j DROP")
    assert (
        "'ip iptables-legacy INPUT' would drop" in deploy(pool_firewall_backend="nftables").output
    )
    assert "created iptables-legacy rules" in passes(deploy(pool_firewall_action="")).output
    assert admitted() == [PEER]
    passes(remove())
    assert "poolnet" not in shell(NODE, "iptables-legacy-save")


@each_firewall
def test_two_runs_at_once_both_pass(firewall):
    start_firewall(NODE, firewall)

    def run(action):
        own_ssh = {"ansible_control_path": f"%(directory)s/{action}-%%h"}
        return deploy(pool_firewall_action=action, **own_ssh, **settings_for(firewall))

    with ThreadPoolExecutor() as threads:
        assert all(passes(each).changed for each in threads.map(run, ("drop", "reject")))
    assert admitted() == [PEER]
