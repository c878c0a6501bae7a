import csv
import io

import pytest
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._flow_table import (
    as_csv,
    as_markdown,
    flow_rows,
)
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._flows import admission
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._pool import (
    read_addresses,
    read_members,
)
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._variables import (
    InputError,
    Variables,
)

MEMBERS = {"worker": ["w1", "w2"], "submit": ["s"], "central_manager": ["cm"]}
ADDRESSES = {name: [f"192.0.2.{n}/32"] for n, name in enumerate(["cm", "s", "w1", "w2"], 1)}


def members(groups, **variables):
    return read_members(Variables("a", variables), groups)


def test_groups_may_be_renamed_missing_or_shared():
    found = members({"compute_nodes": ["a"], "submit": ["a"]}, poolnet_worker_group="compute-nodes")
    assert found == {"worker": ["a"], "submit": ["a"], "central_manager": []}


def test_a_group_that_is_nearly_ours_is_not_taken_for_an_empty_one():
    with pytest.raises(InputError, match=r"no group worker\. Did you mean workers"):
        members({"workers": ["a"], "submit": ["b"]})
    assert members({"workers": ["a"], "worker": [], "submit": ["b"]})["worker"] == []


def test_a_pool_of_nobody_is_an_error():
    with pytest.raises(InputError, match="no host in the groups"):
        members({"web": ["a"]})


def test_addresses_come_from_the_variable_then_ansible_host_then_the_name():
    hostvars = {
        "a": {"poolnet_addresses": "192.0.2.1, 2001:db8::1", "ansible_host": "198.51.100.1"},
        "b": {"ansible_host": "192.0.2.2"},
        "192.0.2.3": {},
    }
    assert read_addresses(
        {**MEMBERS, "worker": list(hostvars), "submit": [], "central_manager": []}, hostvars
    ) == {
        "a": ["192.0.2.1/32", "2001:db8::1/128"],
        "b": ["192.0.2.2/32"],
        "192.0.2.3": ["192.0.2.3/32"],
    }


@pytest.mark.parametrize(
    ("address", "complaint"),
    # A name this long fails in the resolver itself, without a query.
    [(".".join(["x" * 60] * 6), "does not resolve"), ("localhost", "is loopback")],
    ids=["unresolved", "loopback"],
)
def test_an_address_that_no_peer_would_see_stops_the_run(address, complaint):
    hostvars = {"a": {"ansible_host": address}, "b": {"ansible_host": "192.0.2.2"}}
    with pytest.raises(InputError, match=f"^a: ansible_host: .* {complaint}.* poolnet_addresses"):
        read_addresses({"worker": ["a", "b"], "submit": [], "central_manager": []}, hostvars)


def test_a_worker_admits_no_other_worker_except_for_mpi():
    variables = {"pool_firewall_mpi_ports": 4444, "poolnet_trusted_networks": "198.51.100.0/24"}
    assert admission(Variables("w1", variables), MEMBERS, ADDRESSES).sets == {
        "pool": {
            "central_manager": ["192.0.2.1/32"],
            "submit": ["192.0.2.2/32"],
            "trusted": ["198.51.100.0/24"],
        },
        "workers": {"worker": ["192.0.2.3/32", "192.0.2.4/32"]},
    }


def test_the_export_has_a_row_for_each_direction():
    hosts = [Variables(name, {"pool_firewall_mpi_ports": "4444-4500"}) for name in ADDRESSES]
    rows = flow_rows(hosts, MEMBERS, ADDRESSES)
    table = list(csv.DictReader(io.StringIO(as_csv(rows))))
    assert [(row["Ports"], row["From"], row["To"]) for row in table] == [
        *(("9618", "central_manager", to) for to in ("central_manager", "submit", "worker")),
        *(("9618", "submit", to) for to in ("central_manager", "submit", "worker")),
        *(("9618", "worker", to) for to in ("central_manager", "submit")),
        ("4444-4500", "worker", "worker"),
    ]
    assert "| tcp | 9618 | submit | worker | 192.0.2.2 | 192.0.2.3 192.0.2.4 |" in as_markdown(rows)
