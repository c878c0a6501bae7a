import time
from datetime import datetime

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.times import (
    parse_period,
)

NOW = datetime.fromisoformat("2026-03-14T09:00:00+01:00").timestamp()


@pytest.fixture(autouse=True)
def _in_central_europe(monkeypatch):
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def period(since, until=""):
    return [
        f"{datetime.fromtimestamp(each):%d %H:%M}" for each in parse_period(since, until, NOW, 600)
    ]


@pytest.mark.parametrize(
    "since",
    [
        *(
            "05:30",
            " 5:30 ",
            "5:30am",
            "05:30:00",
            "3h30m",
            "3.5 Hours ago",
            "12600",
            "today 05:30",
        ),
        *("2026-03-14 05:30", "2026-03-14T04:30Z", "2026-03-14T05:30:00+01:00", "04:30 UTC"),
        *("2026/03/14 05:30", "14.03.2026 05:30", "14 Mar 2026 5:30", "March 14, 2026 at 5:30 AM"),
        *("03/14/26 05:30:00", "14/03/2026 05:30", "2026-03-13T23:30:00.250-0500"),
    ],
)
def test_each_spelling_of_a_time(since):
    assert period(since) == ["14 05:30", "14 09:00"]


@pytest.mark.parametrize(
    ("since", "until", "expected"),
    [
        ("", "", ["14 08:50", "14 09:00"]),
        ("23:00", "", ["13 23:00", "14 09:00"]),
        ("11pm", "05:30", ["13 23:00", "14 05:30"]),
        ("08:00", "10:00", ["14 08:00", "14 09:00"]),
        ("22:00", "9:30", ["13 22:00", "14 09:00"]),
        ("09:30", "10:00", ["13 09:30", "13 10:00"]),
        ("23:00", "2026-03-12", ["12 23:00", "13 00:00"]),
        ("Yesterday", "yesterday", ["13 00:00", "14 00:00"]),
        ("20260312", "2026-03-12", ["12 00:00", "13 00:00"]),
        ("2h", "1h", ["14 07:00", "14 08:00"]),
        ("", "05:30", ["14 05:20", "14 05:30"]),
        ("today", "today", ["14 00:00", "14 09:00"]),
    ],
)
def test_a_start_and_an_end(since, until, expected):
    assert period(since, until) == expected


@pytest.mark.parametrize(
    ("since", "until", "says"),
    [
        ("03/04/2026", "", "since: .* the day or the month"),
        ("25:00", "", "since: .* must be a duration"),
        ("2026-02-30", "", "since: .* must be a duration"),
        ("1h", "2h", "since: .* is not before"),
        ("2027-01-01", "", "since: .* is not before"),
        ("1h", "teatime", "until: 'teatime' must be"),
        ("1h", "all", "until: 'all'"),
        ("1" * 10_000, "", "since: '1{20}'... must be"),
    ],
    ids=lambda each: each[:12],
)
def test_what_is_no_time_is_named(since, until, says):
    with pytest.raises(ValueError, match=says):
        period(since, until)
