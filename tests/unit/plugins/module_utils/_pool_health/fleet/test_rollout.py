"""What the pool's report makes of our own doing: an unfinished rollout, and a retirement."""

from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.drain import Drain
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import Evidence
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.report import (
    build_report,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.rollout import (
    left_behind,
)
from sample_fleet import DROPPED, give, refusing, sound_pool

WORKER, ITS_ADDRESS = "w0000.example.org", "10.0.0.1"
ADMITTED, STRANGER = "198.51.100.7", "198.51.100.8"


def findings(members, results):
    report = build_report(members, results, 0)
    return {(f.id, host): f for host, entry in report.hosts.items() for f in entry.findings}


def test_only_a_part_that_was_changed_later_elsewhere_is_asked_about():
    _members, results = sound_pool(2)
    for each in results.values():
        each["diagnosis"]["written"] = {"watch": 100}
    assert left_behind(results) == {}
    results["cm"]["diagnosis"]["written"]["firewall"] = 200
    results["submit1"]["diagnosis"]["written"] = None
    give(results, "submit2", Evidence(0, drift=["a key differs"]))
    assert left_behind(results) == {WORKER: ["firewall"], "w0001.example.org": ["firewall"]}


def test_in_a_large_pool_those_that_are_furthest_behind_are_asked():
    _members, results = sound_pool(500)
    for number, each in enumerate(reversed(results.values())):
        each["diagnosis"]["written"] = {"watch": 1000 + number}
    assert list(left_behind(results)) == list(reversed(results))[:30]


def test_a_caller_that_the_inventory_admits_needs_site_yml_and_no_variable():
    members, results = sound_pool(1)
    give(results, WORKER, refusing(ADMITTED, STRANGER))
    results[WORKER]["lacks"]["callers"] = [ADMITTED]
    found = findings(members, results)
    unfinished, refused = found["rollout_unfinished", WORKER], found["callers_refused", WORKER]
    assert (unfinished.severity, ADMITTED in unfinished.summary) == ("warning", True)
    assert refused.evidence["to_admit"] == f'poolnet_trusted_networks: [..., "{STRANGER}"]'
    offers = [each["to_admit"] for each in build_report(members, results, 0).hosts[WORKER].callers]
    assert offers == ["site.yml", f'poolnet_trusted_networks: [..., "{STRANGER}"]']


def test_a_new_worker_that_a_server_refuses_needs_site_yml_there():
    members, results = sound_pool(1)
    give(results, "cm", refusing(ITS_ADDRESS))
    assert "poolnet_addresses" in findings(members, results)["member_refused", "cm"].fix
    results["cm"]["lacks"]["callers"] = [ITS_ADDRESS]
    assert findings(members, results)["member_refused", "cm"].fix.startswith("Run site.yml")


def test_nobody_needs_to_reach_or_admit_a_retired_worker():
    members, results = sound_pool(1)
    give(results, WORKER, Evidence(0, daemons=[], drain=Drain("retired")))
    give(results, "cm", refusing(ITS_ADDRESS))
    results["cm"]["diagnosis"]["roster"]["startd"] = []
    results["cm"]["paths"][WORKER] = results[WORKER]["paths"]["cm"] = DROPPED
    assert set(findings(members, results)) == {("retired", WORKER)}
    report = build_report(members, results, 0)
    assert (report.status, report.hosts["cm"].callers) == ("healthy", [])


def test_a_manager_that_still_has_a_returned_worker_as_retired_needs_site_yml():
    members, results = sound_pool(2)
    results["cm"]["diagnosis"]["retired_workers"] = [WORKER, "w0001.example.org", "deleted"]
    give(results, "w0001.example.org", Evidence(0, daemons=[], drain=Drain("retired")))
    unfinished = findings(members, results)["rollout_unfinished", "cm"]
    assert (unfinished.severity, unfinished.evidence) == ("warning", {"retired": [WORKER]})
    assert unfinished.fix.startswith("Run site.yml for this host")
