import bz2
import gzip
import lzma
import os
import time
from datetime import datetime, timezone

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs import unpack
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.bursts import (
    describe,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.folder import (
    read_logs,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.stamps import Clock
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.tally import (
    MAX_SUBJECTS,
)

NOW = 1_700_000_000
TIMEOUT = "attempt to connect to <{}:9618> failed: timed out after 10 seconds."


def line(age, text=None):
    stamp = time.strftime("%m/%d/%y %H:%M:%S", time.localtime(NOW - age))
    return f"{stamp} {text or TIMEOUT.format('198.51.100.30')}\n"


def read(folder, since=None):
    return read_logs(folder, Clock(NOW), since and NOW - since)


def total(reading):
    return sum(each.count for each in reading.bursts)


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
    found = read(tmp_path).bursts
    assert sum(each.amount for each in found) == 40
    assert sorted(each.first for each in found) == [NOW - age for age in (90, 70, 50, 1)]
    facts = describe(found)
    assert (facts["logs"], facts["lines"], facts["sample"]) == (["SchedLog"], 4, line(1).strip())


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
    assert (total(reading), len(reading.bursts)) == (20_000, MAX_SUBJECTS + 1)


def test_no_secret_and_no_control_character_reaches_a_sample(tmp_path):
    cookie = "5f" * 32
    text = f"SharedPortServer: server was busy, failed to connect to {cookie}/collector \x1b[2J"
    (tmp_path / "Log").write_text(line(1, f"{text} eyJhbGciOiJIUzI1NiJ9.e30.c2ln: busy (err=11)"))
    bursts = read(tmp_path).bursts
    assert "<hidden>/collector  [2J <hidden>: busy" in describe(bursts)["sample"]
    assert cookie[:20] not in str(bursts)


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
    assert reading.unchecked == ["SchedLog: missing, or not a file."]


def test_a_month_of_separate_failures_is_counted_in_bounded_space(tmp_path):
    (tmp_path / "SchedLog").write_text("".join(line(7200 * n) for n in range(400, 0, -1)))
    reading = read(tmp_path)
    assert total(reading) == 400
    assert len(reading.bursts) <= 30


@pytest.mark.parametrize(
    "header",
    [
        "11/14/23 22:13:19.250 (fd:7) (pid:42) (D_ALWAYS|D_FAILURE) ",
        "11/14 22:13:19 (41.7) (2210>2211): ",
        "1699999999 ",
        "2023-11-14T22:13:19Z ",
        "Tue Nov 14 22:13:19 2023 (pid:42) ",
        "Nov 14 22:13:19 submit1 condor_schedd[42]: (pid:42) ",
        "> 11/14/23 22:13:19 ",
        "/var/log/condor/SchedLog:11/14/23 22:13:19 ",
        "",
    ],
)
def test_a_message_counts_only_where_the_header_ends(tmp_path, header):
    message = TIMEOUT.format("198.51.100.30")
    quoted = ["About to exec /bin/echo ", 'Args = "', "Using wrapper w to exec a 10:10:10 (1) "]
    leads = ["", *quoted[: 3 if header else 2]]
    (tmp_path / "SchedLog").write_text("".join(f"{header}{lead}{message}\n" for lead in leads))
    assert total(read(tmp_path)) == 1


def test_the_sites_own_time_format_may_have_words(tmp_path):
    (tmp_path / "SchedLog").write_text(f"22h13 on 14 Nov 2023 {TIMEOUT.format('192.0.2.7')}\n")
    assert total(read_logs(tmp_path, Clock(NOW, "%Hh%M on %d %b %Y"), None)) == 1


def test_line_breaks_in_a_jobs_arguments_make_no_message(tmp_path):
    hung = line(9, "ERROR: Child pid 7 appears hung! Killing it hard.")
    arguments = f"\n{TIMEOUT.format('192.0.2.7')}\n{hung}"
    (tmp_path / "StarterLog.slot1").write_text(line(9, f"About to exec /bin/echo {arguments}"))
    assert read(tmp_path).bursts == []


@pytest.fixture
def _in_chicago(monkeypatch):
    monkeypatch.setenv("TZ", "CST6CDT,M3.2.0,M11.1.0")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.usefixtures("_in_chicago")
@pytest.mark.parametrize("minutes", [-30, -1, 2, 9, 30, 59, 63, 75])
def test_the_repeated_hour_hides_nothing(tmp_path, minutes):
    clocks_go_back = datetime(2023, 11, 5, 7, tzinfo=timezone.utc).timestamp()
    now = clocks_go_back + 60 * minutes
    ordinary = (line(NOW - now + age, "All is well") for age in range(9000, 500, -1))
    faults = (line(NOW - now + age) for age in (500, 200, 20))
    (tmp_path / "SchedLog").write_text("".join([*ordinary, *faults]))
    found = read_logs(tmp_path, Clock(now), now - 600).bursts
    assert [now - each.last for each in found] == [500, 200, 20]


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_compressed_log_of_several_streams(tmp_path, suffix):
    streams = (PACKERS[suffix]((line(age) * 15_000).encode()) for age in (9, 5))
    (tmp_path / f"SchedLog.{suffix}").write_bytes(b"".join(streams))
    reading = read(tmp_path)
    assert (total(reading), reading.unchecked) == (30_000, [])


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("filler", [b"\n", b"x"])
def test_a_huge_compressed_log_is_cut_off_and_named(tmp_path, monkeypatch, suffix, filler):
    monkeypatch.setattr(unpack, "MAX_BYTES", 8_000_000)
    pack = PACKERS[suffix]
    gigabyte = pack(line(1).encode() + filler * 10**6) + pack(filler * 10**6) * 1000
    (tmp_path / f"SchedLog.{suffix}").write_bytes(gigabyte)
    reading = read(tmp_path)
    assert total(reading) == 1
    assert reading.bytes_read <= (unpack.MAX_LINES if filler == b"\n" else unpack.MAX_BYTES)
    assert reading.unchecked == [
        (
            f"SchedLog.{suffix}: cut off, as compressed logs are read up to 8 MB or 5,000,000"
            " lines in all; unpack it."
        )
    ]


def test_a_log_that_needs_much_memory_to_unpack_is_named(tmp_path):
    packed = bytearray(lzma.compress(line(1).encode(), lzma.FORMAT_ALONE))
    packed[1:5] = (1 << 31).to_bytes(4, "little")  # the size of its dictionary
    (tmp_path / "SchedLog.xz").write_bytes(packed)
    [said] = read(tmp_path).unchecked
    assert said == "SchedLog.xz: needs over 100 MB of memory; unpack it."


def test_a_log_that_was_packed_before_the_window_is_not_opened(tmp_path):
    (tmp_path / "SchedLog.1.gz").write_bytes(b"damaged")
    os.utime(tmp_path / "SchedLog.1.gz", (NOW - 700, NOW - 700))
    assert read(tmp_path, 600).unchecked == []


@pytest.mark.parametrize("tag", ["(pid:7) ", "({n}.0) ({n}): "])
def test_a_storm_hides_no_other_line_and_counts_no_quoted_one(tmp_path, tag):
    storm = [
        line(900 - n // 10, tag.format(n=n) + TIMEOUT.format("192.0.2.7")) for n in range(3000)
    ]
    storm[1500] = line(750, "ERROR: Child pid 7 appears hung! Killing it hard.")
    storm[2000] = line(700, f"About to exec /bin/echo {TIMEOUT.format('192.0.2.7')}")
    (tmp_path / "ShadowLog").write_text("".join(storm))
    found = {s.signature: (s.count, NOW - s.first, NOW - s.last) for s in read(tmp_path).bursts}
    assert found == {"timed_out": (2998, 900, 601), "hung": (1, 750, 750)}
