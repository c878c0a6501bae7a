"""A pool on a network without IPv4."""

import pytest
from lab import pool
from lab.podman import shell


def prepare(node):
    """Some hosts have an IPv4 address all the same, as on a network for management."""
    if node.name in {"cm", "worker2"}:
        shell(node.name, f"ip address add {node.ipv4}/32 dev eth0")
        shell(node.name, f"echo {node.ipv4} {node.hostname} >> /etc/hosts")


@pytest.fixture(autouse=True)
def _short_jobs_are_unharmed():
    """In place of the one that needs a pool to be there. The journey counts the harm itself."""
    settings = {"all": "ENABLE_IPV4 = False"}
    pool.up(layout=pool.Layout(settings=settings, has_ipv4=False, before_condor=prepare))
