import json

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.report import (
    build_report,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render.data import (
    render_json,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render.metrics import (
    render_metrics,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render.text import (
    render_summary,
)
from sample_fleet import dead_collector, sound_pool, troubled_report


def test_like_findings_are_grouped():
    summary = render_summary(troubled_report())
    assert summary.startswith("CRITICAL: 5,003 hosts (47 critical, 212 warning, 4,744 healthy).")
    for said in ("212 workers: ", "40 workers: ", "7 workers: ", "and 207 more"):
        assert said in summary
    assert len(summary.splitlines()) < 40


def test_a_sound_pool_is_healthy_until_something_goes_unchecked():
    members, results = sound_pool(3)
    assert build_report(members, results, 0).status == "healthy"
    results["cm"]["unprobed"] = ["Connection reset"]
    report = build_report(members, results, 0)
    assert report.status == "unknown"
    assert "[not checked] cm: Paths to other hosts: Connection reset" in render_summary(report)


def test_a_cause_names_its_echoes_and_their_hosts():
    summary = " ".join(render_summary(build_report(*dead_collector(5000), 0)).split())
    assert summary.count("[critical]") == 1
    assert (
        "explains: collector_unreachable on 5,000 workers, 2 submit nodes; path_broken" in summary
    )


def test_like_deployments_share_a_row():
    members, results = sound_pool(30)
    stock = {"shared_port": "stock", "why_stock": "this host is a CCB client"}
    for host in members["worker"][:7]:
        results[host]["diagnosis"]["deployed"] |= stock
    report = build_report(members, results, 0)
    rows = json.loads(render_json(report))["deployed"]
    assert [(row["shared_port"], len(row["hosts"])) for row in rows] == [
        ("python", 26),
        ("stock", 7),
    ]
    assert "7 workers: HTCondor 25.0.4, stock (this host is a CCB client)," in render_summary(
        report
    )


def test_machines_that_the_inventory_lacks_are_counted_and_the_pool_is_not_called_healthy():
    members, results = sound_pool(5000)
    for host in members["worker"][1000:]:
        del results[host]
    members["worker"] = members["worker"][:1000]
    report = build_report(members, results, 0)
    summary = " ".join(render_summary(report).split())
    assert summary.startswith("UNKNOWN: 1,003 hosts")
    assert "Not checked: 4,000 machines that the inventory lacks." in summary
    assert "w1000.example.org" in summary
    assert "poolnet_health_machines_not_in_inventory 4000" in render_metrics(report)


@pytest.mark.parametrize("name", ["w0001.example.org", "W0001", "10.0.0.2"])
def test_a_host_that_was_left_out_is_counted_once_whatever_the_inventory_calls_it(name):
    members, results = sound_pool(2)
    del results[members["worker"][1]]
    members["worker"][1] = name
    report = build_report(members, results, 0)
    assert (report.status, report.left_out) == ("healthy", 1)


def test_a_pool_whose_collector_nobody_asked_is_not_called_healthy():
    members, results = sound_pool(2)
    del results["cm"]
    summary = render_summary(build_report(members, results, 0))
    assert summary.startswith("UNKNOWN")
    assert "no host could ask the collector" in " ".join(summary.split())
