"""Each node runs another firewall, set up as a site would: closed, but for SSH and a service."""

import pytest
from lab.nodes import snapshot
from lab.playbooks import play
from lab.podman import shell, write
from lab.pool import INVENTORY

NFTABLES = """\
flush ruleset
table inet filter {
  chain input {
    type filter hook input priority 0; policy drop;
    iif lo accept
    ct state established,related accept
    meta l4proto ipv6-icmp accept
    tcp dport { 22, 8080 } accept
  }
}
"""
IPTABLES = """\
*filter
:INPUT DROP [0:0]
-A INPUT -i lo -j ACCEPT
-A INPUT -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT
-A INPUT -p ipv6-icmp -j ACCEPT
-A INPUT -p tcp --dport 22 -j ACCEPT
-A INPUT -p tcp --dport 8080 -j ACCEPT
COMMIT
"""
# As Enterprise Linux has it.
IPTABLES_UNIT = """\
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=sh -c 'iptables-restore /etc/site.rules && ip6tables-restore /etc/site.rules'
ExecReload=sh -c 'iptables-restore /etc/site.rules && ip6tables-restore /etc/site.rules'
[Install]
WantedBy=multi-user.target
"""
LISTENER_UNIT = """\
[Socket]
ListenStream=8080
ListenStream=4444
ListenStream=9700
ListenStream=51450
Accept=yes
[Install]
WantedBy=sockets.target
"""
SITES = {
    "cm": "firewall-offline-cmd --add-port=8080/tcp; systemctl enable --now firewalld",
    "submit1": "sed -i '/^IPT_SYSCTL/d' /etc/default/ufw; ufw logging off; ufw allow 22/tcp;"
    " ufw allow 8080/tcp; systemctl enable ufw; ufw --force enable",
    "worker1": "systemctl enable --now nftables",
    "worker2": "systemctl enable --now iptables",
}


def pytest_configure(config):
    config.addinivalue_line("markers", "closed: start without our rules")


@pytest.fixture(scope="session", autouse=True)
def start():
    """What the nodes had before us."""
    write("worker1", "/etc/nftables.conf", NFTABLES)
    write("worker2", "/etc/site.rules", IPTABLES)
    write("worker2", "/etc/systemd/system/iptables.service", IPTABLES_UNIT)
    for name, setup in SITES.items():
        write(name, "/etc/systemd/system/site.socket", LISTENER_UNIT)
        write(name, "/etc/systemd/system/site@.service", "[Service]\nExecStart=true\n")
        shell(name, f"systemctl enable --now site.socket; {setup}")
    host_vars = INVENTORY.with_name("host_vars")
    host_vars.mkdir(exist_ok=True)
    (host_vars / "worker1.yml").write_text("pool_firewall_chain: inet filter input\n")
    return snapshot()


@pytest.fixture
def precondition(request):
    """Our rules are in force, or for a test marked `closed` only the site's."""
    has_ours = {
        bool(shell(name, "ls /var/lib/poolnet/firewall.json", check=False)) for name in SITES
    }
    if not request.node.get_closest_marker("closed"):
        if has_ours != {True}:
            play("site.yml", "--tags=firewall")
    elif has_ours != {False}:
        play("playbooks/remove.yml", "--tags=firewall", pool_firewall_allow_cut_off=True)
        shell("cm", "firewall-cmd --reload")
