"""Counters: in the ad file, from the status command, and for Prometheus."""

import json
import re

import pytest
from daemon.rig.node import Node
from daemon.rig.processes import eventually
from daemon.rig.sandbox import OTHER_USER
from daemon.rig.tools import REPOSITORY, promtool
from daemon.rig.wire import is_closed, request

ALERTS = REPOSITORY / "roles/shared_port/files/alerts.yml"


@pytest.fixture(scope="module")
def used(python):
    with Node(python) as node:
        node.start(POOLNET_SHARED_PORT_METRICS_FILE=node.folder / "lock/port.prom")
        for index in range(200):
            shadow = node.endpoint(f"shadow_77_abcd_{index}")
            node.line_up(f"shadow_77_abcd_{index}", [index])
            assert shadow.numbers(1) == [index]
        node.endpoint("schedd_77_abcd", 0)
        node.line_up("schedd_77_abcd", range(4))
        for name in ("made_up", "invented", "a/b"):
            assert is_closed(node.connect(request(name)))
        node.wait_for_counts("port", malformed=1)
        eventually(lambda: node.ad["RequestsFailed"] == 2)
        yield node


def test_the_ad_file_has_stocks_counters_and_ours(used):
    expected = {
        "RequestsSucceeded": 201,
        "RequestsFailed": 2,
        "RequestsBlocked": 3,
        "RequestsPendingCurrent": 3,
        "RequestsPendingPeak": 3,
        "ShadowHandedOff": 200,
        "ScheddWaiting": 3,
    }
    assert {name: used.ad[name] for name in expected} == expected


def test_status_for_people_needs_no_privilege(used):
    done = used.command("status", user=OTHER_USER)
    assert done.returncode == 0
    assert used.ad["MyAddress"] in done.stdout
    assert re.search(r"^daemon +handed off +waiting ", done.stdout, re.M)
    assert re.search(r"^schedd +1 +3 ", done.stdout, re.M)


def test_status_as_json_counts_by_kind(used):
    status = json.loads(used.command("status", "--json").stdout)
    assert (status["implementation"], status["pid"]) == ("python", used.process.pid)
    handed_off = {kind: counts["handed_off"] for kind, counts in status["kinds"].items()}
    assert handed_off == {"shadow": 200, "schedd": 1, "other": 0}


def test_promtool_accepts_the_metrics(used):
    textfile = (used.folder / "lock/port.prom").read_text()
    for text in (textfile, used.command("status", "--prometheus").stdout):
        promtool("check", "metrics", text=text)
        assert 'poolnet_shared_port_handed_off_total{kind="shadow"} 200\n' in text
        assert "poolnet_shared_port_serving 1\n" in text


def test_the_alert_rules_are_valid_and_use_metrics_that_exist(used):
    promtool("check", "rules", ALERTS)
    offered = re.findall(r"^\w+", (used.folder / "lock/port.prom").read_text(), re.M)
    named = set(re.findall(r"poolnet_shared_port_\w+", ALERTS.read_text()))
    assert named
    assert named <= set(offered)


def test_the_metrics_say_when_stock_took_over(plain_node):
    metrics = plain_node.folder / "lock/port.prom"
    plain_node.start(POOLNET_SHARED_PORT_METRICS_FILE=metrics, CCB_ADDRESS="127.0.0.1:1")
    promtool("check", "metrics", text=metrics.read_text())
    assert "poolnet_shared_port_serving 0\n" in metrics.read_text()


def test_status_says_when_nothing_runs(plain_node):
    never = plain_node.command("status")
    plain_node.start().kill()
    killed = plain_node.command("status")
    assert (never.returncode, killed.returncode) == (1, 1)
    assert "not running" in never.stderr
    assert "has gone" in killed.stderr
