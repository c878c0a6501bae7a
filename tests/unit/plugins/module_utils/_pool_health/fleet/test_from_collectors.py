"""The verdict of `poolnet-health pool`, from the ads that the collectors have."""

import json

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import Address
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.layout import NamedCollector
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet import (
    from_collectors,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history import (
    ads,
    listing,
    past,
    records,
    times,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.pool.collectors import (
    CollectorDownError,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.prober import Result, Target
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_history import T0, cut, episode, history

NOW = T0 + 9000
ADS = {
    "central_manager": ("Poolnet", "DaemonMaster", "Collector", "Negotiator"),
    "submit": ("Poolnet", "DaemonMaster", "Scheduler"),
    "worker": ("Machine", "StartD", "DaemonMaster"),
}


def node(name, kind, *episodes, without="", unheard=5, is_offline=False, drain=""):
    own = history(name)["node"] | {"kinds": [kind]}
    found = list(map(records.read_episode, episodes))
    text = ads.write_ad(own, found, [(T0, NOW)], NOW, is_sure=True, drain=drain)
    summary = json.loads(text.partition("PoolnetSummary = ")[2])
    carried = dict.fromkeys(("Poolnet", "Machine", "StartD"), summary)
    return [
        listing.Ad(each, name, unheard, 5, "", carried.get(each, "undefined"), is_offline)
        for each in ADS[kind]
        if each != without
    ]


SERVERS = [*node("cm", "central_manager"), *node("submit", "submit")]
SOUND = [*SERVERS, *node("w1", "worker")]


def told(pool, answering=("cm",), down=(), *, is_new=False):
    """The status, and each finding with its host."""
    machines = listing.machines_in(pool)
    refused = [
        CollectorDownError(
            NamedCollector(name, 9618, ""), Result(Target(Address(address, 9618), ""), "refused", 0)
        )
        for name, address in down
    ]
    found = listing.Listing(machines, [NamedCollector(n, 9618, "") for n in answering], refused)
    histories = {name: each.history for name, each in machines.items()}
    chronicle = past.Chronicle(times.Period(T0, NOW), histories)
    report = from_collectors.report_of(found, chronicle, NOW, lambda: is_new)
    return report.status, [(f.id, host) for host, of in report.hosts.items() for f in of.findings]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.permutations(["a", "B.example.org", "m", "z9"]))
def test_a_sound_pool_is_healthy_whatever_its_names(names):
    kinds = ("central_manager", "central_manager", "submit", "worker")
    pool = [ad for name, kind in zip(names, kinds) for ad in node(name, kind)]
    assert told(pool, names[:2]) == ("healthy", [])


def test_a_worker_may_sleep_for_days_and_a_fault_from_before_is_not_taken_to_last():
    fault = episode("daemon_stopped", 10, None)
    sleeper = node("w2", "worker", fault, unheard=200_000, is_offline=True)
    assert told([*SERVERS, *sleeper]) == ("healthy", [("asleep", "w2")])


def test_a_neighbours_schedd_and_collector_are_no_hosts_of_the_pool():
    theirs = [
        listing.Ad(kind, "neighbour", 5, 0, "", "undefined", is_offline=False)
        for kind in ("Scheduler", "Collector")
    ]
    assert told([*SOUND, *theirs]) == ("healthy", [])


def test_a_drain_is_told_and_is_no_fault():
    assert told([*SERVERS, *node("w1", "worker", drain="draining")]) == (
        "healthy",
        [("draining", "w1")],
    )


@pytest.mark.parametrize(
    ("pool", "finding"),
    [
        ([], ("pool_empty", "cm")),
        (SERVERS, ("pool_empty", "cm")),
        ([*SOUND, *node("w2", "worker", without="Machine")], ("not_in_pool", "w2")),
    ],
)
def test_a_missing_slot_is_critical_and_unknown_while_the_collector_is_new(pool, finding):
    assert told(pool) == ("critical", [finding])
    assert told(pool, is_new=True) == ("unknown", [])


def test_the_last_collector_is_critical_and_one_of_two_is_a_warning():
    assert told([], (), [("cm", "at-cm")]) == ("critical", [("collector_unreachable", "cm")])
    assert told(SOUND, ["cm"], [("cm2", "at-cm2")]) == (
        "warning",
        [("collector_unreachable", "cm2")],
    )


@pytest.mark.parametrize("name", ["cm2.example.org", "CM2", "alias.example.org"])
def test_a_manager_that_says_why_it_is_down_has_one_finding_by_any_of_its_names(name):
    fault = episode("daemon_down", 10, None, stops=["*"])
    pool = [*SOUND, *node("cm2.example.org", "central_manager", fault)]
    assert told(pool, ["cm"], [(name, "at-cm2.example.org")]) == (
        "critical",
        [("daemon_down", "cm2.example.org")],
    )


def test_an_open_incident_counts_though_its_host_has_left_the_collector():
    unlisted = episode("not_in_pool", 10, None, "gone", subject="unlisted")
    for fault in (unlisted, cut(10, None, "gone")):
        pool = [*node("cm", "central_manager", fault), *node("w1", "worker")]
        assert told(pool)[0] == "critical", fault
