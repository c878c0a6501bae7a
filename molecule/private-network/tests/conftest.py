"""Servers with two interfaces, workers on the private one alone, and two schedds on submit1."""

import pytest
from lab import pool, schedds
from lab.podman import shell, wait_for

PUBLIC = ("cm", "submit1", "gate")
ON_A_SERVER = "NETWORK_INTERFACE = eth1\nPRIVATE_NETWORK_INTERFACE = eth0\n"
SETTINGS = {
    "all": "PRIVATE_NETWORK_NAME = machine-room\nENABLE_IPV6 = False",
    "central_manager": ON_A_SERVER,
    "submit": ON_A_SERVER + schedds.SECOND_SCHEDD,
    "worker": schedds.DEDICATED,
}


def prepare(node):
    if node.name == "submit1":
        shell(node.name, f"install -d -o condor -g condor {schedds.FOLDER}")


@pytest.fixture(autouse=True)
def _short_jobs_are_unharmed():
    """In place of the one that needs a pool to be there. Each test gets a pool of its own."""
    pool.up(layout=pool.Layout(settings=SETTINGS, public_nodes=PUBLIC, before_condor=prepare))
    listed = "condor_status -schedd -af Name"
    wait_for("the second schedd", lambda: schedds.SECOND in shell("cm", listed))
