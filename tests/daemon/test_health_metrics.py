"""The pool's textfile and its example alerts, under the real promtool."""

import json
import re

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.report import (
    build_report,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render.metrics import (
    render_metrics,
)
from daemon.rig.tools import REPOSITORY, promtool
from sample_fleet import sound_pool, troubled_report

ALERTS = REPOSITORY / "roles/pool_health/files/alerts.yml"


def test_the_series_are_valid_and_grow_only_with_the_findings():
    report = troubled_report()
    report.hosts['odd"\\\nname'] = report.hosts["submit1"]
    text = render_metrics(report)
    promtool("check", "metrics", text=text)
    assert 'finding_hosts{id="conntrack_full",severity="warning"} 212\n' in text
    assert len(text.splitlines()) < 50 + 259  # and one for each finding, up to a limit


def sound_report():
    return build_report(*sound_pool(2), 0)


def crowded_report():
    members, results = sound_pool(2)
    health = results["submit1"]["diagnosis"]
    health |= {"headroom": health["headroom"] | {"more_jobs": 5}, "unchecked": [("Logs", "None.")]}
    return build_report(members, results, 0)


def expiring_report():
    members, results = sound_pool(2)
    token = {"kind": "token", "file": "/etc/token", "expires": 14 * 86400 + 5400}
    results["cm"]["diagnosis"]["credentials"] = [token]
    return build_report(members, results, 0)


@pytest.mark.parametrize(
    ("report", "at", "firing"),
    [
        (sound_report, "1h", []),
        (sound_report, "4h", ["PoolHealthStale"]),
        (expiring_report, "1h", []),
        (expiring_report, "2h", ["PoolCredentialExpiring"]),
        (troubled_report, "1h", ["PoolFault"]),
        (crowded_report, "4h", ["PoolHeadroomLow", "PoolHealthStale", "PoolNotFullyChecked"]),
        (None, "1h", ["PoolHealthMissing"]),
    ],
)
def test_which_alerts_fire(tmp_path, report, at, firing):
    samples = re.findall(r"(?m)^(\w\S*) (\d+)$", render_metrics(report()) if report else "")
    check = {
        "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": at,
        "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing],
    }
    series = [{"series": name, "values": f"{value}+0x300"} for name, value in samples]
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [check]}
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [test]}))
    promtool("test", "rules", tmp_path / "test.yml")
