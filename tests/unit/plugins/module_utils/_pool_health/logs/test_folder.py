import gzip
import time

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.folder import (
    read_logs,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.stamps import Clock
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.tally import (
    MAX_SUBJECTS,
    describe,
)

NOW = 1_700_000_000
TIMEOUT = "attempt to connect to <{}:9618> failed: timed out after 10 seconds."


def line(age, text=None):
    stamp = time.strftime("%m/%d/%y %H:%M:%S", time.localtime(NOW - age))
    return f"{stamp} {text or TIMEOUT.format('198.51.100.30')}\n"


def read(folder, since=None):
    return read_logs(folder, Clock(NOW), since and NOW - since)


def total(reading):
    return sum(each.count for each in reading.sightings)


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "no last newline": lambda text: text.strip().encode(),
    "other bytes": lambda text: text.encode().replace(b"\n", b"\n\xff\x00\xe9\n"),
    "from a mail": lambda text: text.replace(" ", "\xa0").encode(),
    "from a terminal": lambda text: text.replace("failed", "\x1b[1;31mfailed\x1b[m").encode(),
    "cut off": lambda text: (text + line(1)[:60]).encode(),
    "a line of 3 MB": lambda text: b"attempt to connect to <" * 130_000 + b"\n" + text.encode(),
}


@pytest.mark.parametrize("since", [None, 250])
@pytest.mark.parametrize("saved", SAVED)
def test_however_it_was_saved(tmp_path, saved, since):
    text = line(300) + line(200) + line(100)
    (tmp_path / "SchedLog").write_text(text)
    clean = read(tmp_path, since)
    (tmp_path / "SchedLog").write_bytes(SAVED[saved](text))
    assert read(tmp_path, since)[:2] == clean[:2]
    assert total(clean) == (2 if since else 3)


def test_rotated_files_count_as_one_log(tmp_path):
    for name, age in (("SchedLog", 1), ("SchedLog.old", 50), ("SchedLog.20231114T000000", 70)):
        (tmp_path / name).write_text(line(age))
    (tmp_path / "SchedLog.2.gz").write_bytes(gzip.compress(line(90).encode()))
    [found] = read(tmp_path).sightings
    assert (found.log, found.count, found.amount) == ("SchedLog", 4, 40)
    assert (found.first, found.last, found.sample) == (NOW - 90, NOW - 1, line(1).strip())


@pytest.mark.parametrize("since", [1, 10, 777, 5000, 59_999, 60_000, 10**6])
def test_since_counts_exactly_and_reads_little_more(tmp_path, since):
    (tmp_path / "SchedLog").write_text("".join(line(age) for age in range(60_000, 0, -1)))
    reading = read(tmp_path, since)
    assert total(reading) == min(since, 60_000)
    assert reading.bytes_read <= 2 * since * len(line(1)) + 20_000


def test_any_number_of_peers_is_counted_in_bounded_space(tmp_path):
    lines = (line(1, TIMEOUT.format(f"[2001:db8::{n:x}]")) for n in range(20_000))
    (tmp_path / "SchedLog").write_text("".join(lines))
    reading = read(tmp_path)
    assert (total(reading), len(reading.sightings)) == (20_000, MAX_SUBJECTS + 1)


def test_no_secret_and_no_control_character_reaches_a_sample(tmp_path):
    cookie = "5f" * 32
    text = f"SharedPortServer: server was busy, failed to connect to {cookie}/collector \x1b[2J"
    (tmp_path / "Log").write_text(line(1, f"{text} eyJhbGciOiJIUzI1NiJ9.e30.c2ln: busy (err=11)"))
    sightings = read(tmp_path).sightings
    assert "<hidden>/collector  [2J <hidden>: busy" in describe(sightings)["sample"]
    assert cookie[:20] not in str(sightings)


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("notes", b"nothing here\n", "holds no log"),
        ("SchedLog", TIMEOUT.format("198.51.100.30").encode(), "use since=all"),
        ("SchedLog.gz", gzip.compress(line(1).encode())[:-12], "SchedLog.gz: damaged"),
        ("logs.tar.gz", b"", "unpack it"),
    ],
    # gzip stamps the time into its bytes, and parallel workers must agree on the ids.
    ids=["no log", "no times", "damaged", "archive"],
)
def test_what_could_not_be_read_is_named(tmp_path, name, content, complaint):
    (tmp_path / name).write_bytes(content)
    [said] = read(tmp_path, 60).unchecked
    assert complaint in said


def test_a_log_that_must_exist(tmp_path):
    (tmp_path / "MasterLog").write_text(line(1))
    reading = read_logs(tmp_path, Clock(NOW), None, [tmp_path / "SchedLog"])
    assert reading.unchecked == ["Logs: SchedLog: missing, or not a file."]
