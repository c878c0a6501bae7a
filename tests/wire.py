"""A peer in a network namespace of its own, joined to the test's by a link that can be slow."""

import ctypes
import fcntl
import os
import random
import socket
import struct
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

PORT = 9618
CLONE_NEWNET, TUNSETIFF, IFF_TUN_NO_PI = 0x40000000, 0x400454CA, 0x1001


def sh(script):
    return subprocess.check_output(["sh", "-ec", script], text=True)


def open_tunnel():
    tunnel = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tunnel, TUNSETIFF, struct.pack("16sH", b"wire", IFF_TUN_NO_PI))
    return tunnel


class Peer:
    """A thread has a network namespace of its own, and so have its children."""

    def __init__(self):
        self._thread, self.delay, self.loss = ThreadPoolExecutor(1), 0, 0
        assert self.do(ctypes.CDLL(None).unshare, CLONE_NEWNET) == 0
        ends = open_tunnel(), self.do(open_tunnel)
        for way in (ends, ends[::-1]):
            threading.Thread(target=self._carry, args=way, daemon=True).start()
        up = "ip link set lo up; ip link set wire up; ip address add 192.0.2.{0}/24 dev wire"
        up += "; ip address add 2001:db8::{0}/64 dev wire nodad"
        sh(up.format(1))
        self.do(sh, up.format(2))
        self.listener = self.do(
            socket.create_server,
            ("", PORT),
            family=socket.AF_INET6,
            dualstack_ipv6=True,
            backlog=999,
        )

    def _carry(self, source, sink):
        """Not every kernel has netem."""
        dice = random.Random(source)
        while packet := os.read(source, 2000):
            if dice.random() >= self.loss:
                threading.Timer(self.delay, os.write, (sink, packet)).start()

    def do(self, work, *arguments, **options):
        return self._thread.submit(work, *arguments, **options).result()


def call(host, seconds=30, source=""):
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as link:
        link.settimeout(seconds)
        link.bind((source, 0))
        try:
            link.connect((host, PORT))
        except ConnectionRefusedError:
            return "refused"
        except socket.timeout:  # no TimeoutError on Python 3.9
            return "timed out"
        return "connected"
