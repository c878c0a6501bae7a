from collections import Counter

import pytest
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._inventory.children import (
    child_of,
    possible_children,
)

HOSTS = [f"w{number:04}.example.org" for number in range(2000)]


@pytest.mark.parametrize("children", [1, 2, 7])
def test_workers_spread_evenly_and_only_a_new_childs_own_are_moved(children):
    before, after = ([child_of(host, n) for host in HOSTS] for n in (children, children + 1))
    assert {new for old, new in zip(before, after) if old != new} == {f"collector{children + 1}"}
    assert min(Counter(after).values()) > 0.85 * len(HOSTS) / (children + 1)


def test_a_worker_that_is_down_may_be_using_just_those_that_some_number_gives_it():
    for host in HOSTS[:20]:
        assert possible_children(host) == {child_of(host, n) for n in range(1, 65)}


def test_the_choice_is_the_one_that_deployed_workers_have():
    assert [child_of(host.upper(), 8)[-1] for host in HOSTS[:8]] == list("54137725")
