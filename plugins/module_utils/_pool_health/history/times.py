"""The start and the end of a report, as people type them."""

from __future__ import annotations

import contextlib
import re
from datetime import date, datetime, time, timedelta, timezone
from typing import NamedTuple

from ..findings import iso_time
from ..logs.stamps import parse_duration

_EXAMPLES = (
    "a duration such as 90s, 10m, 2h or 7d, a time such as 05:30, yesterday, 2026-03-14 or"
    " 2026-03-14T05:30+01:00, or all"
)
_CLOCK = re.compile(
    r"(?:^|[ t_]|, )(?:at )?(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,]\d+)?)?|(?= ?[ap]m))"
    r" ?([ap]m)? ?(z|utc|[-+]\d\d(?::?\d\d)?)?$"
)
_DAYS_AGO = {"today": 0, "yesterday": 1}
_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
)
_SLASHED = re.compile(r"(\d\d?)[/-](\d\d?)[/-](\d\d|\d{4})")
_LONGEST = 100


class Period(NamedTuple):
    start: float  # 0 for all that there is
    end: float


def parse_period(since: str, until: str, now: float, usual: float | None) -> Period:
    """Without `since`, it is `usual` seconds long. Raises ValueError, which names the one."""
    end = min(now, _named("until", until, now, is_end=True)) if until.strip() else now
    if not end:
        raise ValueError(f"until: {until.strip()!r} is no end. Leave it out, to go on until now")
    if not since.strip():
        return Period(end - usual if usual else 0, end)
    if _is_a_bare_clock(since) and _is_a_bare_clock(until):
        # From 22:00 until 06:00 is the night that began last, though it may not be over.
        start = _named("since", since, now, is_end=False)
        return Period(start, end if end > start else now)
    start = _named("since", since, end if _is_a_bare_clock(since) else now, is_end=False)
    if start >= end:
        raise ValueError(
            f"since: {since.strip()!r} is {iso_time(start)}, which is not before {iso_time(end)}"
        )
    return Period(start, end)


def is_duration(text: str) -> bool:
    with contextlib.suppress(ValueError):
        parse_duration(text.strip().lower().removesuffix("ago"))
        return not _is_a_packed_date(text)
    return False


def parse_moment(text: str, now: float, *, is_end: bool = False) -> float:
    """0 for `all`. A day ends at midnight, and a time of day is the latest one that is past."""
    words = " ".join(text.lower().split())
    if len(words) > _LONGEST:
        raise ValueError(f"{words[:20]!r}... must be {_EXAMPLES}")
    if words == "now":
        return now
    if is_duration(words):
        seconds = parse_duration(words.removesuffix("ago"))
        return 0 if seconds is None else max(1, now - seconds)
    clock = _CLOCK.search(words)
    day_words = (words[: clock.start()] if clock else words).strip(" ,")
    today = datetime.fromtimestamp(now).date()
    day = _day(day_words, today) if day_words or not clock else today
    try:
        if day and not clock:
            return datetime.combine(day + timedelta(is_end), time()).timestamp()
        if day and clock:
            days = [day] if day_words else [day + timedelta(step) for step in (1, 0, -1, -2)]
            moments = [datetime.combine(each, _time(clock)).timestamp() for each in days]
            return next(each for each in moments if day_words or each <= now)
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{text.strip()!r} must be {_EXAMPLES}")


def _named(name: str, text: str, now: float, *, is_end: bool) -> float:
    try:
        return parse_moment(text, now, is_end=is_end)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _is_a_bare_clock(text: str) -> bool:
    return bool(_CLOCK.match(text.strip().lower()))


def _is_a_packed_date(text: str) -> bool:
    return bool(re.fullmatch(r"20\d\d[01]\d[0-3]\d", text.strip()))


def _day(words: str, today: date) -> date | None:
    if words in _DAYS_AGO:
        return today - timedelta(_DAYS_AGO[words])
    if found := _SLASHED.fullmatch(words):
        first, second, year = map(int, found.groups())
        if first != second and max(first, second) <= 12:
            raise ValueError(f"{words!r} may begin with the day or the month. Write YYYY-MM-DD")
        words = f"{year % 2000 + 2000}-{min(first, second)}-{max(first, second)}"
    for form in ("%Y%m%d",) if _is_a_packed_date(words) else _DATES:
        with contextlib.suppress(ValueError):
            return datetime.strptime(words.replace(",", ""), form).date()
    return None


def _time(clock: re.Match[str]) -> time:
    hour, minute, second = (int(each or 0) for each in clock.groups()[:3])
    if clock[4] and hour <= 12:
        hour = hour % 12 + 12 * (clock[4] == "pm")
    zone = None
    if clock[5]:
        digits = re.sub(r"\D", "", clock[5]).ljust(4, "0")
        offset = timedelta(hours=int(digits[:2]), minutes=int(digits[2:]))
        zone = timezone(-offset if clock[5][0] == "-" else offset)
    return time(hour, minute, second, tzinfo=zone)


def spoken(seconds: float) -> str:
    for size, unit, small_size, small in ((86400, "d", 3600, "h"), (3600, "h", 60, "min")):
        if seconds >= size:
            count, rest = divmod(round(seconds / small_size), size // small_size)
            return f"{count} {unit} {rest} {small}" if rest else f"{count} {unit}"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 2:
        return f"{round(seconds)} s"
    return f"{minutes} min {rest} s" if rest else f"{minutes} min"
