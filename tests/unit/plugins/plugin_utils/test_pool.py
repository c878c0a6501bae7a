import csv
import io
import uuid

import pytest
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._errors import InputError
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._inventory.addresses import (
    read_addresses,
)
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._inventory.flow_table import (
    as_csv,
    as_markdown,
    flow_rows,
)
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._inventory.flows import admission
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._inventory.pool import Pool
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._inventory.variables import (
    Variables,
)
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._run.cache import Cache

GROUPS = {"central_manager": ["cm"], "submit": ["s"], "worker": ["w1", "w2"]}


class Inventory:
    def __init__(self, groups, **shared):
        self.groups, self.shared, self.reads, self.scope = groups, shared, [], uuid.uuid4().hex
        self.hosts = [host for hosts in groups.values() for host in hosts]

    def variables(self, host):
        own = {
            "group_names": [name for name, hosts in self.groups.items() if host in hosts],
            "ansible_host": f"192.0.2.{self.hosts.index(host) + 1}",
        }
        return Variables(host, own | self.shared)

    def admission(self, host):
        kinds = [name for name, hosts in self.groups.items() if host in hosts]
        return admission(self.variables(host), kinds, self.pool())

    def pool(self):
        """As a new task would see it."""

        def variables_of(host):
            self.reads.append(host)
            return self.variables(host)

        return Pool(self.variables(self.hosts[0]), self.groups, variables_of, Cache(self.scope))


def addresses(**hostvars):
    return read_addresses((Variables(*each) for each in hostvars.items()), has_peers=True)


def test_groups_may_be_renamed_missing_or_shared():
    groups = {"compute_nodes": ["a"], "central-manager": ["a"]}
    pool = Inventory(groups, poolnet_worker_group="compute-nodes").pool()
    assert (pool.members, pool.size) == (
        {"worker": ["a"], "submit": [], "central_manager": ["a"]},
        1,
    )


def test_a_group_that_is_nearly_ours_is_not_taken_for_an_empty_one():
    with pytest.raises(InputError, match=r"no group worker\. Did you mean workers"):
        Inventory({"workers": ["a"], "submit": ["b"]}).pool()
    assert Inventory({"workers": ["a"], "worker": [], "submit": ["b"]}).pool().size == 1


def test_a_pool_of_nobody_is_an_error():
    with pytest.raises(InputError, match="no host in the groups"):
        Inventory({"web": ["a"]}).pool()


def test_addresses_come_from_the_variable_then_ansible_host_then_the_name():
    assert addresses(
        a={"poolnet_addresses": "192.0.2.1, 2001:db8::1", "ansible_host": "198.51.100.1"},
        b={"ansible_host": "192.0.2.2"},
        **{"192.0.2.3": {}},
    ) == {
        "a": ["192.0.2.1/32", "2001:db8::1/128"],
        "b": ["192.0.2.2/32"],
        "192.0.2.3": ["192.0.2.3/32"],
    }


def test_each_host_is_read_once_for_all_tasks_and_only_by_those_that_admit_it():
    inventory = Inventory(GROUPS)
    for host in ("w1", "w2"):
        inventory.admission(host)
    assert inventory.reads == ["cm", "s"]
    for host in ("s", "cm"):
        inventory.admission(host)
    assert inventory.reads == ["cm", "s", "w1", "w2"]


def test_a_mistake_is_found_once_and_told_to_every_task():
    inventory = Inventory(GROUPS, poolnet_addresses="192.0.2")
    for _task in range(2):
        with pytest.raises(InputError, match=r"^cm: poolnet_addresses"):
            inventory.admission("w1")
    assert inventory.reads == ["cm"]


@pytest.mark.parametrize(
    ("address", "complaint"),
    # A name this long fails in the resolver itself, without a query.
    [(".".join(["x" * 60] * 6), "does not resolve"), ("localhost", "is loopback")],
    ids=["unresolved", "loopback"],
)
def test_an_address_that_no_peer_would_see_stops_the_run(address, complaint):
    with pytest.raises(InputError, match=f"^a: ansible_host: .* {complaint}.* poolnet_addresses"):
        addresses(a={"ansible_host": address}, b={"ansible_host": "192.0.2.2"})


def test_a_worker_admits_no_other_worker_except_for_mpi():
    variables = {"pool_firewall_mpi_ports": 4444, "poolnet_trusted_networks": "198.51.100.0/24"}
    inventory = Inventory(GROUPS, **variables)
    assert inventory.admission("w1").sets == {
        "pool": {
            "central_manager": ["192.0.2.1/32"],
            "submit": ["192.0.2.2/32"],
            "trusted": ["198.51.100.0/24"],
        },
        "workers": {"worker": ["192.0.2.3/32", "192.0.2.4/32"]},
    }


def test_the_export_has_a_row_for_each_direction():
    inventory = Inventory(GROUPS, pool_firewall_mpi_ports="4444-4500")
    rows = flow_rows(map(inventory.variables, inventory.hosts), inventory.pool())
    table = list(csv.DictReader(io.StringIO(as_csv(rows))))
    assert [(row["Ports"], row["From"], row["To"]) for row in table] == [
        *(("9618", "central_manager", to) for to in ("central_manager", "submit", "worker")),
        *(("9618", "submit", to) for to in ("central_manager", "submit", "worker")),
        *(("9618", "worker", to) for to in ("central_manager", "submit")),
        ("4444-4500", "worker", "worker"),
    ]
    assert "| tcp | 9618 | submit | worker | 192.0.2.2 | 192.0.2.3 192.0.2.4 |" in as_markdown(rows)
