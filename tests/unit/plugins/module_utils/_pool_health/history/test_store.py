import contextlib
import sqlite3
import time
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history import (
    records,
    times,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.store import (
    Store,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.watcher import (
    planned,
    recorder,
)
from sample_history import T0, episode

ALL, DAY = times.Period(0, 2**32), 86400
STORED = Path(__file__).parents[4] / "stored"
FORMAT_1, FORMAT_2, FORMAT_3 = ((STORED / f"watch-{n}.sql").read_text() for n in (1, 2, 3))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "record.sqlite"


@pytest.mark.parametrize("is_writer", [False, True])
def test_format_1_opens_whole(path, is_writer):
    sqlite3.connect(path).executescript(FORMAT_1)
    store = Store(path, is_writer=is_writer)
    # Only the new watcher changes it, since the old one may still be writing.
    assert sqlite3.connect(path).execute("PRAGMA user_version").fetchone() == (
        3 if is_writer else 1,
    )
    history = store.history(ALL)
    [found] = map(records.read_episode, history["episodes"])
    assert (found.id, found.last - found.first, found.peers) == ("jobs_stranded", 60, ["192.0.2.7"])
    assert (found.jobs, found.calls.how, found.echoes[0].id) == (
        ["4.1"],
        "dropped",
        "peer_unreachable",
    )
    assert (history["watched"], history["node"]["timers"]) == (
        [(T0, T0 + 900)],
        [("SCHEDD_INTERVAL", 300)],
    )
    assert [(each.machine, each.outcome) for each in store.attempts_of("4.1")] == [("w7", "lost")]


def test_format_2_opens_whole(path):
    sqlite3.connect(path).executescript(FORMAT_2)
    store = Store(path)
    [run] = store.attempts_of("5.0")
    assert (run.owner, run.cores, run.places) == ("user1", 4, ["w7", "192.0.2.7", "w8"])
    assert (run.executing, run.exited, run.code, run.subcode) == (T0 + 210, T0 + 290, 12, 2)
    history = store.history(ALL)
    assert (history["node"]["probes"], len(history["episodes"])) == (["192.0.2.7"], 1)


def test_format_3_opens_whole(path):
    sqlite3.connect(path).executescript(FORMAT_3)
    store = Store(path)
    [run] = store.attempts_of("6.0")
    assert (run.exit_code, run.server) == (1, "data.example.org")
    assert store.usage(ALL) == (360, 120)
    first_minute = T0 // 60 * 60
    assert store.usage(times.Period(first_minute + 30, first_minute + 75)) == (60 + 60, 45)


def test_a_later_format_is_refused_and_left_as_it_is(path):
    sqlite3.connect(path).execute("PRAGMA user_version = 4")
    before = path.read_bytes()
    with pytest.raises(NodeError, match="newer release"):
        Store(path)
    writer = recorder.Recorder(path, 30, 1)
    writer.save(at_once=True)
    assert (writer.is_recording, path.read_bytes()) == (False, before)


def test_a_damaged_record_is_set_aside_and_a_new_one_begun(path):
    path.write_bytes(b"not a database" * 100)
    writer = recorder.Recorder(path, 30, 1)
    writer.save(at_once=True)
    assert writer.is_recording
    assert path.with_suffix(".damaged").read_bytes().startswith(b"not a")


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE episodes SET body = replace(body, '{', '[')",
        "UPDATE episodes SET body = replace(body, 'severity', 'sXverity')",
        "UPDATE facts SET value = substr(value, 2)",
        "UPDATE attempts SET earlier_cuts = '[', end = NULL",
        "UPDATE watched SET start = 'soon'",
        "DROP TABLE watched",
    ],
)
def test_damage_inside_a_row_is_set_aside_too(path, damage):
    sqlite3.connect(path).executescript(f"{FORMAT_1} {damage};")
    with contextlib.closing(sqlite3.connect(path)) as db, contextlib.suppress(sqlite3.Error), db:
        db.execute("UPDATE episodes SET end = ?", [time.time()])
        db.execute("UPDATE watched SET end = ?", [time.time()])
    writer = recorder.Recorder(path, 30, 1)
    writer.save(at_once=True)
    assert (writer.is_recording, path.with_suffix(".damaged").exists()) == (True, True)


def test_only_root_reads_it_and_no_reader_holds_the_watcher_up(path):
    path.touch(0o644)
    writer = recorder.Recorder(path, 30, 1)
    writer.note_watched(T0, None)
    writer.save(at_once=True)
    assert {each.stat().st_mode & 0o077 for each in path.parent.iterdir()} == {0}
    reader = sqlite3.connect(path)
    reader.executescript("BEGIN; SELECT * FROM watched;")
    writer.note_watched(T0 + 9, 9)
    writer.save(at_once=True)
    assert (writer.is_recording, Store(path).last_watched()) == (True, T0 + 9)
    for second in range(20):
        writer.note_watched(T0 + second, 1)
        writer.save(at_once=True)
    assert sum(each.stat().st_size for each in path.parent.iterdir()) < 200_000
    reader.close()
    writer.save(at_once=True)
    assert (writer.is_recording, Store(path).last_watched()) == (True, T0 + 19)


@pytest.mark.parametrize(
    ("boot", "told"),
    [
        (["an earlier boot", False], ["host_rebooted"]),
        (["an earlier boot", True], ["planned_stop"]),
        ([planned.this_boot(), False], []),
        (None, []),
    ],
)
def test_a_reboot_is_told_by_how_the_last_watcher_ended(path, boot, told):
    Store(path, is_writer=True).save(9, {"boot": boot}, {1: (T0, time.time() - 90)}, {}, ())
    assert [each.id for each in recorder.Recorder(path, 30, 1).episodes.recent(T0)] == told


def test_what_a_killed_watcher_left_open_ends_when_it_last_looked(path):
    Store(path, is_writer=True).save(9, {}, {1: (T0, T0 + 500)}, {1: episode("drift", 9, None)}, ())
    recorder.Recorder(path, 30, 1)
    assert [each["end"] for each in Store(path).history(ALL)["episodes"]] == [T0 + 500]


def test_when_it_is_full_the_jobs_that_ran_well_give_way_first(path):
    store, lost = Store(path, is_writer=True), records.Attempt("1.0", T0, end=T0, outcome="lost")
    store.save(0, {}, {}, {1: episode("drift", 0, 1)}, [lost])
    well = (
        records.Attempt(f"2.{n}", T0, "w" * 40, end=T0 + n, outcome="finished")
        for n in range(30_000)
    )
    store.save(0, {}, {}, {}, well)
    store.shrink_to(1)
    store.close()
    store = Store(path)
    assert 0.7 * 2**20 < path.stat().st_size < 2**20
    assert (store.attempts_of("1.0"), len(store.history(ALL)["episodes"])) == ([lost], 1)
    assert (store.attempts_of("2.0"), len(store.attempts_of("2.29999"))) == ([], 1)


def test_the_time_of_forgotten_episodes_no_longer_counts_as_watched(path):
    store = Store(path, is_writer=True)
    store.save(1 * DAY, {}, {}, {1: episode("drift", 0, 50), 2: episode("dns_slow", 9, None)}, ())
    store.save(40 * DAY, {}, {1: (T0, T0 + 40 * DAY)}, {3: episode("port_taken", 90, 99)}, ())
    store.expire(10 * DAY)
    history = store.history(ALL)
    assert [each["id"] for each in history["episodes"]] == ["port_taken", "dns_slow"]
    assert history["watched"] == [(T0 + 50, T0 + 40 * DAY)]
