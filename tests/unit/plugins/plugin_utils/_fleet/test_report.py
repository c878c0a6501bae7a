from ansible_collections.poolnet.htcondor.plugins.plugin_utils._fleet.paths import (
    Callee,
    needed_paths,
    outcomes,
)
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._fleet.report import build_report
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._fleet.summary import render_summary
from sample_fleet import DROPPED, sound_pool, troubled_report


def test_paths_are_linear_in_the_workers():
    members, results = sound_pool(100)
    assert sum(len(needed_paths(host, members)) for host in results) == 100 * 3 * 2 + 3 * 2


def test_a_path_is_as_bad_as_its_worst_address():
    direct, brokered = "<192.0.2.7:9618?sock=s>", "<192.0.2.8:9618?CCBID=1&sock=s>"
    probes = [
        {**DROPPED, "advertised": direct},
        {"outcome": "answered", "address": "[2001:db8::7]:9618", "advertised": direct},
        {"outcome": "answered", "address": "192.0.2.9:9618", "advertised": ""},
    ]
    callees = [Callee("a", direct), Callee("b", brokered), Callee("c", "192.0.2.9")]
    assert outcomes(callees, probes) == {
        "a": DROPPED,
        "b": {"outcome": "ccb"},
        "c": {"outcome": "answered"},
    }


def test_like_findings_are_grouped():
    summary = render_summary(troubled_report())
    assert summary.startswith("CRITICAL: 5,003 hosts (47 critical, 212 warning, 4,744 healthy).")
    for said in ("212 workers: ", "40 workers: ", "7 workers: ", "and 207 more"):
        assert said in summary
    assert len(summary.splitlines()) < 40


def test_a_sound_pool_is_healthy_until_something_goes_unchecked():
    members, results = sound_pool(3)
    assert build_report(members, results, 0)["status"] == "healthy"
    results["cm"] = results["cm"][0], {"unreachable": True, "msg": "Connection reset"}
    report = build_report(members, results, 0)
    assert report["status"] == "unknown"
    assert "[not checked] cm: Paths to other hosts: Connection reset" in render_summary(report)
