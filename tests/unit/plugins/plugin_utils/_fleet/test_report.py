from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.findings import Finding
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._fleet.report import (
    build_report,
    host_results,
)
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._fleet.summary import render_summary
from sample_fleet import sound_pool, troubled_report


def test_like_findings_are_grouped():
    summary = render_summary(troubled_report())
    assert summary.startswith("CRITICAL: 5,003 hosts (47 critical, 212 warning, 4,744 healthy).")
    for said in ("212 workers: ", "40 workers: ", "7 workers: ", "and 207 more"):
        assert said in summary
    assert len(summary.splitlines()) < 40


def test_a_sound_pool_is_healthy_until_something_goes_unchecked():
    members, results = sound_pool(3)
    assert build_report(members, results, 0)["status"] == "healthy"
    results["cm"] = host_results(
        results["cm"].diagnosis, {"unreachable": True, "msg": "Connection reset"}
    )
    report = build_report(members, results, 0)
    assert report["status"] == "unknown"
    assert "[not checked] cm: Paths to other hosts: Connection reset" in render_summary(report)


def test_a_cause_names_its_echoes():
    members, results = sound_pool(1)
    echo = Finding("daemon_down", "critical", "It is down.", {}, "Start it.")
    cause = Finding("port_taken", "critical", "It is taken.", {}, "Free it.", echoes=(echo,))
    results["cm"].diagnosis["health"]["findings"] = [cause.as_result()]
    summary = render_summary(build_report(members, results, 0))
    assert "Fix: Free it.\n  This also explains: daemon_down\n" in summary
