"""Each node runs another firewall, set up as a site would: closed, but for SSH and a service."""

import pytest
from lab.firewalls import SITE_CHAIN, enforce_in_every_run, listen, start_firewall
from lab.nodes import snapshot
from lab.playbooks import play
from lab.podman import shell
from lab.pool import INVENTORY

SITES = {"cm": "firewalld", "submit1": "ufw", "worker1": "nftables", "worker2": "iptables"}


def pytest_configure(config):
    config.addinivalue_line("markers", "closed: start without our rules")


@pytest.fixture(scope="session", autouse=True)
def start():
    """What the nodes had before us."""
    for name, firewall in SITES.items():
        listen(name)
        start_firewall(name, firewall)
    host_vars = INVENTORY.with_name("host_vars")
    host_vars.mkdir(exist_ok=True)
    (host_vars / "worker1.yml").write_text(f"pool_firewall_chain: {SITE_CHAIN}\n")
    enforce_in_every_run()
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
