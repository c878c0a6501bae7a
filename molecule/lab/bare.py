"""A lab without HTCondor, for the firewall role alone: a node, its one peer, and a stranger."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from . import image, pool
from .firewalls import enforce_in_every_run, listen
from .playbooks import Run, attempt
from .podman import container, podman, shell
from .pool import GATE, INVENTORY, NODES, can_connect

NODE, PEER, STRANGER = "worker1", "cm", GATE.name
_ALL = [NODES[name] for name in (NODE, PEER, STRANGER)]


def up() -> None:
    image.build()
    pool.new_network()
    for name in (PEER, STRANGER):
        pool.start(NODES[name], _ALL)
    pool.admit_operator(NODES[PEER])
    INVENTORY.write_text(pool.inventory_of(_ALL[:2]))
    enforce_in_every_run()


def new_node() -> None:
    podman("rm", "--force", "--time=0", container(NODE), check=False)
    pool.start(NODES[NODE], _ALL)
    pool.wait_for_boot(NODE)
    pool.admit_operator(NODES[NODE])
    listen(NODE, 9618)


def deploy(*arguments: str, **variables: Any) -> Run:  # noqa: ANN401 - as for attempt
    return attempt("site.yml", "--tags=firewall", f"--limit={NODE}", *arguments, **variables)


def remove() -> Run:
    return attempt("playbooks/remove.yml", "--tags=firewall", f"--limit={NODE}")


def admitted() -> list[str]:
    """Of the peer and the stranger. Both address families must agree."""
    node, names = NODES[NODE], (PEER, STRANGER)
    opens = {name: {can_connect(name, each) for each in (node.ipv4, node.ipv6)} for name in names}
    return [name if its == {True} else f"half of {name}" for name, its in opens.items() if any(its)]


def what_is_left() -> list[str]:
    """All of ours on the node, but firewalld's live sets, which only a reload drops."""
    script = (
        "set +e; exec 2> /dev/null; nft list ruleset | grep -i 'poolnet\\|9618' ;"
        " iptables-save | grep poolnet; find /etc /var/lib /run -name '*poolnet*';"
        " grep -rls --exclude='*.old' 'poolnet\\|9618' /etc/ufw /etc/firewalld"
    )
    lines = shell(NODE, script, check=False).splitlines()
    return [line for line in lines if not line.strip().startswith("set poolnet-")]


def scattered(count: int) -> Sequence[str]:
    """Addresses that no network sums up, as an argument. They are admitted, and never called."""
    addresses = [f"198.18.{number // 100}.{number % 100 * 2 + 1}" for number in range(count)]
    path = pool.STATE / f"peers-{count}.json"
    path.write_text(json.dumps({"pool_firewall_submit_networks": addresses}))
    return ["-e", f"@{path}"]
