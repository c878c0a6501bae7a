"""A limit on size, against the real kernel on loopback."""

import contextlib
import socket
import subprocess
import time
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import Address
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.watcher import sizes

pytestmark = pytest.mark.scratch_node
LARGE, PINGS = "meta length > 1400", "meta l4proto { icmp, icmpv6 }"


class Watched:
    """Each look counts as two seconds, and waits for any follow-up that it begins."""

    def __init__(self, host="127.0.0.1", *, may_ping=True):
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        if may_ping:
            Path("/proc/sys/net/ipv4/ping_group_range").write_text("0 0")
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.server = socket.create_server((host, 0), family=family)
        self.peer = Address(*self.server.getsockname()[:2])
        self.sizes, self.now = sizes.Sizes(1), 1000

    def until(self, end, *, is_sound=True, stalled=()):
        while self.now < end:
            self.sizes.look({self.peer: is_sound}, stalled, self.now)
            self.now += 2
            while self.sizes._errand and not self.sizes._errand.is_done():
                time.sleep(0.05)
        return [(each.id, each.start) for _host, each in self.sizes.sightings()]

    def was_called(self):
        self.server.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            return bool(self.server.accept())
        return False


@contextlib.contextmanager
def dropping(match):
    chain = f"chain c {{ type filter hook input priority 0; {match} drop; }}"
    subprocess.run(["nft", f"table inet fault {{ {chain}; }}"], check=True)
    yield
    subprocess.run(["nft", "delete table inet fault"], check=True)


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_it_is_found_on_an_idle_path_and_dated_by_the_first_ping_that_was_lost(host):
    path = Watched(host)
    assert (path.until(1100), path.was_called()) == ([], False)
    with dropping(LARGE):
        assert path.until(1120) == [("path_mtu", 1100)]
    assert path.until(1126) == []


def test_a_network_that_begins_to_drop_pings_has_no_fault():
    path = Watched()
    path.until(1100)
    with dropping(PINGS):
        assert (path.until(1120), path.was_called()) == ([], True)
        assert (path.until(1400), path.was_called()) == ([], False)


def test_pings_that_are_lost_while_probes_are_tell_nothing_of_size():
    path = Watched()
    path.until(1100)
    with dropping(LARGE):
        path.until(1102)
        assert (path.until(1200, is_sound=False), path.was_called()) == ([], False)


def test_a_host_that_may_not_ping_finds_it_when_a_connection_stalls():
    path = Watched(may_ping=False)
    with dropping(LARGE):
        assert (path.until(1100), path.sizes.lose_large) == ([], set())
        path.until(1104, stalled=[path.peer])
    assert path.sizes.lose_large == {path.peer.host}
