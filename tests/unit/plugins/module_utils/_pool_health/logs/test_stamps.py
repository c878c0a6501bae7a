from datetime import datetime, timezone

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.stamps import (
    Clock,
    parse_duration,
)

MOMENT = datetime(2020, 7, 15, 22, 10, 4).timestamp()
NOW = datetime(2021, 1, 2).timestamp()
IN_UTC = datetime.fromtimestamp(MOMENT, timezone.utc)


@pytest.mark.parametrize(
    "stamp",
    [
        "07/15/20 22:10:04", "07/15/2020 22:10:04", "07/15/20 22:10:04.123", "07/15 22:10:04",
        "7/15 22:10:04", f"{MOMENT:.0f}", f"{MOMENT:.3f}", f"({MOMENT:.0f})", "2020-07-15 22:10:04",
        f"{IN_UTC:%FT%T}.5Z", f"{IN_UTC:%FT%T}+00:00", "Jul 15 22:10:04 host condor_schedd[7]:",
        "Wed Jul 15 22:10:04 2020", "022 (012.000.000) 07/15 22:10:04", "> 07/15/20 22:10:04",
        "022 (012.000.000) 2020-07-15 22:10:04.250", "\ufeff07/15/20 22:10:04",
    ],
)  # fmt: skip
def test_every_form_gives_the_same_moment(stamp):
    assert Clock(NOW).read(f"{stamp} (pid:4242) text".encode()) == MOMENT


@pytest.mark.parametrize(
    "form", ['"%d/%m/%Y %T "', "%Y%m%d-%H%M%S", "[%e %B %Y, %I:%M:%S %p]", "%a %y.%j %X %Z"]
)
def test_the_sites_own_format(form):
    stamp = datetime.fromtimestamp(MOMENT).astimezone().strftime(form.strip('"'))
    assert Clock(NOW, form).read(f"{stamp} text".encode()) == MOMENT


def test_a_zone_is_applied():
    assert Clock(NOW).read(b"1970-01-02T00:00:00-05:30 text") == 86400 + 19800


@pytest.mark.parametrize(
    "line", [b"", b"MyType = 1", b"13/45/20 10:00:00", b"07/15/20 22:1", b"\xff"]
)
def test_a_line_without_a_time(line):
    assert Clock(NOW).read(line) is None


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90", 90),
        (" 10M ", 600),
        ("1h 30m", 5400),
        ("2 hours", 7200),
        ("1.5d", 129600),
        ("ALL", None),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "0", "-5m", "soon", "5 months", "5ms", "2020-07-15", "9" * 5000]
)
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="must be a duration"):
        parse_duration(text)
