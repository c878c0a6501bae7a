"""What recurs on this host, and how often: HTCondor's timers, cron jobs and systemd's timers."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ..._condor.config import Config, ConfigError
from ..._node.changes import read_text
from ..._node.commands import attempt
from ..._text import printable
from ..logs.stamps import parse_duration

_OF_DAEMONS = {
    "master": ("MASTER_UPDATE_INTERVAL",),
    "startd": ("UPDATE_INTERVAL",),
    "schedd": ("SCHEDD_INTERVAL", "PERIODIC_EXPR_INTERVAL"),
    "negotiator": ("NEGOTIATOR_INTERVAL", "NEGOTIATOR_CYCLE_DELAY"),
    "collector": ("COLLECTOR_UPDATE_INTERVAL", "CLASSAD_LIFETIME"),
}
_CRONTABS = ("etc/crontab", "etc/cron.d/*", "var/spool/cron/*", "var/spool/cron/crontabs/*")
_NAMED = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *"}
_MAX_TIMERS = 60

Timer = tuple[str, int]


def timers_here(daemons: Collection[str]) -> list[Timer]:
    """The shortest first. A cron job is named by its place, as its command may hold a secret."""
    found = [*cron_jobs(Path("/")), *_systemd_timers()]
    with contextlib.suppress(ConfigError):
        found += _condors(daemons)
    return sorted(((printable(n), s) for n, s in found if s), key=lambda t: t[1])[:_MAX_TIMERS]


def _condors(daemons: Collection[str]) -> Iterator[Timer]:
    for daemon in filter(daemons.__contains__, _OF_DAEMONS):
        prefix = f"{daemon.upper()}_CRON"
        config = Config([*_OF_DAEMONS[daemon], f"{prefix}_JOBLIST"], daemon.upper())
        yield from ((name, _seconds(config.text(name))) for name in _OF_DAEMONS[daemon])
        jobs = [job.upper() for job in config.words(f"{prefix}_JOBLIST") if job != "POOLNET"]
        if names := [f"{prefix}_{job}_PERIOD" for job in jobs]:
            config = Config(names, daemon.upper())
            yield from ((name, _seconds(config.text(name))) for name in names)


def cron_jobs(root: Path) -> Iterator[Timer]:
    for path in sorted(each for pattern in _CRONTABS for each in root.glob(pattern)):
        with contextlib.suppress(OSError):
            for number, line in enumerate(read_text(path).splitlines(), 1):
                first, *rest = line.split() or [""]
                fields = _NAMED.get(first, "").split() or [first, *rest[:4]]
                if fields[2:] == ["*"] * 3 and re.fullmatch(r"[\d*/,-]+", fields[0] + fields[1]):
                    yield f"the cron job at {path}:{number}", _period(fields[1], fields[0])


def _systemd_timers() -> Iterator[Timer]:
    shown = attempt(
        "systemctl", "show", "*.timer", "-p", "Id,TimersMonotonic,TimersCalendar"
    ).stdout
    for unit in shown.split("\n\n"):
        name = "".join(re.findall(r"(?m)^Id=(.*)", unit))
        for text in re.findall(r"OnUnit(?:Ina|A)ctiveUSec=(.*?) ;", unit):
            yield name, _seconds(text)
        for hours, minutes in re.findall(r"OnCalendar=\*-\*-\* (\S+):(\S+):\d\d\b", unit):
            yield name, _period(hours.replace("..", "-"), minutes.replace("..", "-"))


def _period(hours: str, minutes: str) -> int:
    """0 unless its runs are evenly spaced."""
    with contextlib.suppress(ValueError, IndexError):
        runs = sorted(60 * h + m for h in _values(hours, 24) for m in _values(minutes, 60))
        gaps = {later - earlier for earlier, later in zip(runs, [*runs[1:], runs[0] + 1440])}
        return 60 * gaps.pop() if len(gaps) == 1 else 0
    return 0


def _values(field: str, size: int) -> set[int]:
    values: set[int] = set()
    for part in field.split(","):
        span, _slash, step = part.partition("/")
        low, _dash, high = span.replace("*", f"0-{size - 1}").partition("-")
        last = int(high or (size - 1 if step else low))
        values.update(range(int(low), min(last + 1, size), int(step or 1)))
    return values


def _seconds(text: str) -> int:
    try:
        return round(parse_duration(text) or 0)
    except ValueError:
        return 0
