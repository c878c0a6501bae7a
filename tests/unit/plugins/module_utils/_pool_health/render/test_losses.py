"""The totals of a period, their CSV, and the news since the last call."""

import csv
import io
import json
import shutil
from pathlib import Path

from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.command.news import (
    news_in,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render.losses import (
    losses_in,
    render_csv,
)
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._inventory.variables import Variables
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._work.saved_records import (
    tell_saved_incidents,
)
from sample_history import T0, cut, episode, lost, pool, told

STORED = Path(__file__).parents[4] / "stored"


def night():
    histories = pool(
        2, w0=[cut(2000, 2100, "submit")], w1=[episode("daemon_down", 5000, 5100, stops=["startd"])]
    )
    histories["w1"]["watched"] = [(T0, T0 + 6000)]
    runs = [
        lost("1.0", "w0", 250, 2050, owner="=cmd|x", cores=4),
        lost("2.0", "w1", 3250, 5050),
        lost("3.0", "w1", 7200, 9000, cores=8),
    ]
    return told(histories, runs)


def test_the_totals_count_cores_and_only_what_an_incident_explains():
    losses = losses_in(night())
    assert (losses.total[1:], losses.network[1:]) == ((2, 2.5), (1, 2))
    assert losses.by["cause"] == [("path_broken", 1, 2), ("daemon_down", 1, 0.5)]
    assert [each.name for each in losses.by["host"]] == ["w0", "w1"]
    assert (losses.core_hours_run, losses.watched_share) == (100, 0.9)


def test_no_cell_of_the_csv_is_a_formula():
    rows = list(csv.DictReader(io.StringIO(render_csv(night()).removeprefix("\ufeff"))))
    assert [each["name"] for each in rows if each["by"] == "owner"] == ["'=cmd|x", "ann"]
    assert (rows[0]["core_hours_lost"], rows[0]["watched_percent"]) == ("2.5", "90")


def test_the_time_before_installation_is_no_gap():
    histories = pool(2)
    for host, since in {"cm": 1000, "submit": 1000, "w0": 1000, "w1": 5500}.items():
        histories[host]["node"]["since"] = T0 + since
        histories[host]["watched"] = [(T0 + since, T0 + 10_000)]
    past = told(histories)
    assert (past.period.start, past.unwatched, past.watched_share) == (T0 + 1000, {}, 0.875)


def test_each_beginning_and_each_end_is_news_once(monkeypatch, tmp_path):
    def news(**episodes):
        lines = news_in(told(pool(**episodes)), "").splitlines()
        return [each.partition(",")[0] for each in lines if each[:1].isupper()]

    monkeypatch.setenv("HOME", str(tmp_path))
    old = [episode("port_taken", 10, 50)]
    assert news(w0=old, w1=[cut(900, None, "cm")]) == ["Began: [critical] path_broken on w1"]
    assert news(w0=old, w1=[cut(900, None, "cm"), cut(897, None, "submit")]) == []
    assert news() == []
    both = {"w0": old, "w1": [cut(900, 990, "cm")], "w2": [episode("disk_full", 100, 200)]}
    assert sorted(news(**both)) == [
        "Came and went: [critical] disk_full on w2",
        "Ended: [critical] path_broken on w1",
    ]
    assert news(**both) == []


def test_format_1_of_the_news_opens_whole(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    (folder := tmp_path / ".local/state/poolnet-health").mkdir(parents=True)
    shutil.copy(STORED / "news-1.json", folder / "news.json")
    assert news_in(told(pool(w1=[cut(900, 990, "cm")])), "").startswith("Ended: ")


def test_format_1_of_a_saved_record_opens_whole_and_a_second_copy_adds_nothing(tmp_path):
    (folder := tmp_path / "pool-incidents/records").mkdir(parents=True)
    for each in "12":
        shutil.copy(STORED / "saved-record-1.json", folder / f"submit@{each}.json")
    tell_saved_incidents(Variables("cm", {"pool_health_report_folder": str(tmp_path)}))
    saved = json.loads((folder.parent / "incidents.json").read_text())
    assert [(each["id"], each["jobs"]) for each in saved["incidents"]] == [("path_broken", ["1.0"])]
    assert saved["costs"]["lost"] == {"jobs": 1, "core_hours": 2}
