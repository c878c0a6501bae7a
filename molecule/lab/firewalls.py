"""Each firewall as a site would set it up: closed, but for SSH and a service."""

from __future__ import annotations

from .podman import shell, wait_for, write
from .pool import INVENTORY

_NFTABLES = """\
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
_IPTABLES = """\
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
_IPTABLES_UNIT = """\
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=sh -c 'iptables-restore /etc/site.rules && ip6tables-restore /etc/site.rules'
ExecReload=sh -c 'iptables-restore /etc/site.rules && ip6tables-restore /etc/site.rules'
[Install]
WantedBy=multi-user.target
"""
_LISTENER_UNIT = """\
[Socket]
ListenStream=8080
ListenStream=4444
ListenStream=9700
ListenStream=51450
Accept=yes
[Install]
WantedBy=sockets.target
"""
# systemd calls firewalld 0.9 started before it has any rules. It answers once it has them.
_WAIT_FOR_FIREWALLD = "firewall-cmd --state"
_START = {
    "firewalld": "firewall-offline-cmd --add-port=8080/tcp; systemctl enable --now firewalld;"
    f" {_WAIT_FOR_FIREWALLD}",
    "ufw": "sed -i '/^IPT_SYSCTL/d' /etc/default/ufw; ufw logging off; ufw allow 22/tcp;"
    " ufw allow 8080/tcp; systemctl enable ufw; ufw --force enable",
    "nftables": "systemctl enable --now nftables",
    "iptables": "systemctl enable --now iptables",
}
RELOAD = {
    "firewalld": "firewall-cmd --reload",
    "ufw": "ufw reload",
    "nftables": "systemctl reload nftables",
    "iptables": "systemctl reload iptables",
}
SITE_CHAIN = "inet filter input"


def start_firewall(node: str, firewall: str) -> None:
    if firewall == "nftables":
        write(node, "/etc/nftables.conf", _NFTABLES)
    elif firewall == "iptables":
        write(node, "/etc/site.rules", _IPTABLES)
        write(node, "/etc/systemd/system/iptables.service", _IPTABLES_UNIT)
    shell(node, _START[firewall])


def wait_for_our_unit(*nodes: str) -> None:
    """It puts our rules back just after the site's firewall has reloaded."""
    jobs = "systemctl list-jobs --no-legend"
    wait_for("our unit to follow", lambda: not any(shell(node, jobs) for node in nodes))
    for node in nodes:
        shell(node, f"! systemctl --quiet is-active firewalld || {_WAIT_FOR_FIREWALLD}")


def listen(node: str, *more_ports: int) -> None:
    more = "".join(f"ListenStream={port}\n" for port in more_ports)
    unit = _LISTENER_UNIT.replace("Accept=", f"{more}TriggerLimitBurst=0\nAccept=")
    write(node, "/etc/systemd/system/site.socket", unit)
    write(node, "/etc/systemd/system/site@.service", "[Service]\nExecStart=true\n")
    shell(node, "systemctl enable --now site.socket")


def enforce_in_every_run() -> None:
    """As a site does that has put the line in its inventory."""
    file = INVENTORY.with_name("group_vars") / "all/firewall.yml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("pool_firewall_action: drop\n")
