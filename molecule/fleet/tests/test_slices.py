"""Two controllers, each with half of the inventory, as AWX's job slicing has it."""

from concurrent.futures import ThreadPoolExecutor

from lab.nodes import snapshot
from lab.playbooks import attempt, play
from lab.pool import NODES, POOL, STATE, inventory_of

SLICES = (("cm", "worker1"), ("submit1", "worker2"))


def inventory(names):
    path = STATE / "-".join(names)
    path.write_text(inventory_of([NODES[name] for name in names]))
    return path


def test_two_slices_at_once_reach_what_the_whole_inventory_does():
    play("playbooks/remove.yml")
    play("playbooks/members.yml", pool_firewall_export_folder=str(STATE))
    members = str(STATE / "pool-members.json")

    def run(names):
        return play("site.yml", inventory=inventory(names), poolnet_members_file=members)

    with ThreadPoolExecutor() as threads:
        changed = [each.changed for each in threads.map(run, SLICES)]
    assert set.union(*changed) == {node.name for node in POOL}
    assert not play("site.yml").changed
    before = snapshot()
    alone = attempt("site.yml", inventory=inventory(SLICES[0]), poolnet_pool_size=5000)
    assert "The inventory has lost 4 of the 8 addresses" in alone.output
    assert snapshot() == before
