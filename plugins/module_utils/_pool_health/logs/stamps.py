"""The times at the start of log lines, and the durations that choose among them."""

from __future__ import annotations

import contextlib
import re
from datetime import datetime, timedelta, timezone

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FIELDS = {
    "Y": r"(?P<year>\d{4})",
    "y": r"(?P<year>\d{4}|\d\d)",
    "m": r"(?P<month>\d\d?)",
    "d": r" ?(?P<day>\d\d?)",
    "j": r"(?P<yearday>\d{1,3})",
    "H": r" ?(?P<hour>\d\d?)",
    "M": r"(?P<minute>\d\d)",
    "S": r"(?P<second>\d\d)(?:[.,]\d+)?",
    "s": r"(?P<epoch>\d{9,10})(?:\.\d+)?(?!\d)",
    "b": r"(?P<name>[A-Za-z]{3})[a-z]*",
    "p": r"(?P<half>[AaPp])[Mm]",
    "z": r"(?P<zone>Z|[-+]\d\d:?\d\d)?",
    "%": "%",
}
_SHORTHANDS = {
    "F": "%Y-%m-%d", "T": "%H:%M:%S", "D": "%m/%d/%y", "R": "%H:%M", "r": "%H:%M:%S %p",
    "c": "%a %b %d %H:%M:%S %Y", "x": "%m/%d/%y", "X": "%H:%M:%S",
    "e": "%d", "I": "%H", "k": "%H", "l": "%H", "B": "%b", "h": "%b", "P": "%p",
}  # fmt: skip
_FORMATS = (
    *("%D %T", "%m/%d %T", "%s", "%F %T%z", "%FT%T%z", "%Y/%m/%d %T", "%d.%m.%y %T"),
    *("%c", "%b %d %T", "%d/%b/%Y:%T"),
)
# A byte order mark, a mail's quoting, an event's number and job, and an opening bracket.
_LEAD = "[\ufeff \t>]{0,16}" + r"(?:\d{3} \([\d.]+\) )?[\[(]?"
_STAMP_SIZE = 120
_REMEMBERED = 1000
_DIGITS = re.compile(r"\d(?:\D*\d){3}")
_DAY = 86400
_LONGEST_RUN = 300  # Daemons go on logging while health looks at the host.
_UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": _DAY, "weeks": 7 * _DAY}
_ABBREVIATIONS = {"secs": "s", "mins": "m", "hr": "h", "hrs": "h"}
_AMOUNT = r"([0-9]{1,9}(?:\.[0-9]+)?)\s*([a-z]+|$)\s*"
_OFFSET = r"[-+]\d\d:\d\d"
_ZONED = re.compile(rf"(\d{{4}}-\d\d-\d\d[ T]\d\d:\d\d:\d\d)(?: UTC({_OFFSET})?|({_OFFSET}))")


def parse_duration(text: str) -> float | None:
    """Seconds, or None for `all`. A bare number is seconds."""
    text = text.strip().lower()
    if text == "all":
        return None
    parts = re.findall(_AMOUNT, text) if re.fullmatch(f"(?:{_AMOUNT})+", text) else []
    sizes = [_unit(word) for _number, word in parts]
    seconds = sum(float(number) * size for (number, _word), size in zip(parts, sizes))
    if not seconds or not all(sizes):
        raise ValueError(f"{text!r} must be a duration such as 90s, 10m, 2h or 7d, or all")
    return seconds


def _unit(word: str) -> int:
    word = _ABBREVIATIONS.get(word, word)
    return next((size for name, size in _UNITS.items() if name.startswith(word)), 0)


def show_time(moment: float | None) -> str:
    if not moment:
        return "an unknown time"
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d %H:%M:%S} {zone_at(moment)}"


def zone_at(moment: float) -> str:
    """Such as UTC+01:00, since a zone's short name may mean several."""
    offset = datetime.fromtimestamp(moment).astimezone().isoformat(timespec="seconds")[19:]
    return "UTC" + offset.removeprefix("+00:00")


def in_this_zone(text: str) -> str:
    """With each time that another host has written in its own zone put in this one's."""

    def converted(found: re.Match[str]) -> str:
        with contextlib.suppress(ValueError, OverflowError, OSError):
            written = f"{found[1]}{found[2] or found[3] or '+00:00'}"
            return show_time(datetime.fromisoformat(written).timestamp())
        return found[0]

    return _ZONED.sub(converted, text)


class Clock:
    """Reads stamps. One without a zone is local. Where a stamp fits several moments, since it has
    no year or is in the hour that repeats when summer time ends, it is the latest that is past."""

    def __init__(self, now: float, site_format: str = "") -> None:
        self._now = now
        self._patterns = [_compile(each) for each in _FORMATS]
        self._moments: dict[bytes, float | None] = {}
        self.site_pattern = b""  # matches the site's own format, and has no groups
        if site_format := site_format.strip().strip('"').strip():
            with contextlib.suppress(re.error):  # It names a field twice.
                self._patterns.insert(0, own := _compile(site_format))
                self.site_pattern = re.sub(r"\(\?P<\w+>", "(?:", own.pattern).encode()

    def move_to(self, now: float) -> None:
        self._now = now

    def read(self, line: bytes) -> float | None:
        head = line[:_STAMP_SIZE]
        if head not in self._moments:
            if len(self._moments) > _REMEMBERED:
                self._moments.clear()
            self._moments[head] = self._parse(head)[1]
        return self._moments[head]

    def stamp_of(self, line: bytes) -> str:
        return self._parse(line[:_STAMP_SIZE])[0]

    def _parse(self, head: bytes) -> tuple[str, float | None]:
        text = head.decode(errors="replace")
        for pattern in self._patterns if _DIGITS.search(text) else ():
            if found := pattern.match(text):
                fields = {name: value for name, value in found.groupdict().items() if value}
                with contextlib.suppress(ValueError, KeyError, OverflowError):
                    return found[0], self._moment(fields)
        return "", None

    def _moment(self, fields: dict[str, str]) -> float:
        if "epoch" in fields:
            return float(fields["epoch"])
        if "year" in fields:
            year = int(fields["year"])
            year = year if year > 99 else year + (2000 if year < 70 else 1900)
            return self._seconds(_in_year(year, fields))
        this_year = datetime.fromtimestamp(self._now + _DAY).year
        for year in range(this_year, this_year - 5, -1):  # far enough back for 29 February
            with contextlib.suppress(ValueError):
                if (moment := self._seconds(_in_year(year, fields))) <= self._now + _DAY:
                    return moment
        raise ValueError("no such date")

    def _seconds(self, moment: datetime) -> float:
        second_time = moment.replace(fold=1).timestamp()
        return second_time if second_time <= self._now + _LONGEST_RUN else moment.timestamp()


def _in_year(year: int, fields: dict[str, str]) -> datetime:
    if "yearday" in fields:
        date = datetime(year, 1, 1) + timedelta(int(fields["yearday"]) - 1)
    else:
        month = _MONTHS.index(fields["name"].lower()) + 1 if "name" in fields else fields["month"]
        date = datetime(year, int(month), int(fields["day"]))
    hour = int(fields["hour"])
    if "half" in fields:
        hour = hour % 12 + (12 if fields["half"] in "Pp" else 0)
    minute, second = int(fields["minute"]), int(fields.get("second", 0))
    zone = _zone(fields["zone"]) if "zone" in fields else None
    return date.replace(hour=hour, minute=minute, second=second, tzinfo=zone)


def _zone(text: str) -> timezone:
    if text == "Z":
        return timezone.utc
    offset = timedelta(hours=int(text[1:3]), minutes=int(text[-2:]))
    return timezone(-offset if text[0] == "-" else offset)


def _compile(time_format: str) -> re.Pattern[str]:
    directive = re.compile(r"%[-_0^]?(.)")
    pieces = directive.split(directive.sub(lambda d: _SHORTHANDS.get(d[1], d[0]), time_format))
    pattern = "".join(
        _FIELDS.get(piece, r"[\w+-]+") if index % 2 else re.escape(piece).replace(r"\ ", r"\s+")
        for index, piece in enumerate(pieces)
    )
    return re.compile(_LEAD + pattern, re.ASCII)
