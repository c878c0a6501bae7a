"""Callers in the daemons' recent logs. Strangers can put text there: only addresses are kept."""

from __future__ import annotations

import functools
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..._condor.config import Config
from ..._condor.schedds import Schedd
from ..._condor.syslog import NO_LINE, SYSLOG_SETTINGS, Syslog, goes_to_syslog, senders_of
from ..._node.changes import Changes
from ..record import DAYS
from ..rules import Caller
from .ads import hosts_in
from .sign import MONITOR, SUBMIT, WORKER, Sign, as_network

# What the other host is, where a line of this log tells no more.
_LOGS = {
    "COLLECTOR_LOG": "",
    "NEGOTIATOR_LOG": "",
    "MASTER_LOG": "",
    "SCHEDD_LOG": "",
    "SHADOW_LOG": WORKER,
    "STARTD_LOG": SUBMIT,
}
LOG_SETTINGS = (*SYSLOG_SETTINGS, *_LOGS)
_MOST_BYTES = 32 << 20  # from the end of each file; HTCondor rotates at 10 MB
_ADDRESS = re.compile(
    r"(<[\d\[][^<>\s]{1,1000}>)"
    r"|(?:from (?:host |shadow \()"
    # Not a worker's ad: the line does not tell whether its address is a private one, behind CCB.
    r"|(?:Schedd|Submittor|Collector|Negotiator)Ad *: Inserting \*\* \"< [^,]{1,300} , )"
    r"([0-9A-Fa-f.:]{3,45})(?![\w-])"
)
_PORT = re.compile(r":\d+>$")
# A caller that HTCondor turned away loses nothing, and a call of ours that failed had no caller.
_FAILURE = re.compile(r"DENIED|[Ff]ailed|ERROR|Socket closed|[Tt]imed out|timeout reading")
_STAMP = re.compile(r"(\d\d/\d\d/\d\d \d\d):|\(?(\d{10})\b")


def in_logs(
    config: Config,
    port: int,
    collector_port: int,
    changes: Changes,
    further_schedds: Sequence[Schedd] = (),
) -> list[Sign]:
    signs, since = set(), time.time() - DAYS * 86400
    for setting, variable in _LOGS.items():
        called = collector_port if setting == "COLLECTOR_LOG" else port
        more = [each.setting(setting) for each in further_schedds if setting == "SCHEDD_LOG"]
        for name, text in _texts(config, setting, more, since, changes):
            signs |= {
                Sign(Caller(host, called), f"in {name}", MONITOR if asks else variable)
                for host, asks in set(_callers(text, since))
            }
    return sorted(signs)


def _texts(
    config: Config, setting: str, more: list[str], since: float, changes: Changes
) -> Iterator[tuple[str, bytes]]:
    """The name and the end of each log of one daemon."""
    if goes_to_syslog(config, setting):
        logged = Syslog(senders_of(config), setting.removesuffix("_LOG")).read(since)
        # A daemon that does not run here has no line.
        if logged.gap and (logged.gap != NO_LINE or setting == "MASTER_LOG"):
            changes.notes.append(f"Not searched for callers: some of {setting}, as {logged.gap}.")
        yield from logged.texts.items()
    for path in _files(config, setting, more):
        try:
            yield path.name, _end_of_file(path, since)
        except OSError as error:
            changes.notes.append(f"Not searched for callers: {path}: {error.strerror}.")


def _files(config: Config, setting: str, more: list[str]) -> list[Path]:
    """With what was rotated away, and the logs of child collectors."""
    logs = [Path(each) for each in (config.text(setting), *more) if each]
    found = [
        each for log in logs for each in log.parent.glob("*") if each.name.startswith(log.name)
    ]
    if setting == "COLLECTOR_LOG":
        found += Path(config.text("LOG", "/dev/null")).glob("Collector*Log*")
    return [each for each in dict.fromkeys(found) if each.is_file()]


def _end_of_file(path: Path, since: float) -> bytes:
    status = path.stat()
    if status.st_mtime < since:
        return b""
    with path.open("rb") as file:
        file.seek(max(0, status.st_size - _MOST_BYTES))
        return file.read(_MOST_BYTES)


def _callers(text: bytes, since: float) -> Iterator[tuple[str, bool]]:
    """Each address, and whether it only put a question to the collector."""
    for line in text.decode(errors="replace").splitlines():
        asks = "Query info:" in line
        # A query's constraint is the asker's own text, and comes ahead of its address.
        found = _ADDRESS.findall(line.rpartition("; peer=")[2] if asks else line)
        if found and (asks or not _FAILURE.search(line)) and not _is_before(line, since):
            for sinful, bare in found[:1] if asks else found:
                yield from ((host, asks) for host in _hosts(_PORT.sub(":0>", sinful), bare))


@functools.lru_cache(maxsize=100_000)
def _hosts(sinful: str, bare: str) -> tuple[str, ...]:
    return tuple(hosts_in(sinful) if sinful else filter(None, [as_network(bare)]))


def _is_before(line: str, since: float) -> bool:
    """A line whose time we cannot read counts as recent."""
    stamp = _STAMP.match(line)
    return bool(stamp and (int(stamp[2]) if stamp[2] else _end_of(stamp[1])) < since)


@functools.lru_cache(maxsize=1000)
def _end_of(hour: str) -> float:
    try:
        return time.mktime(time.strptime(hour, "%m/%d/%y %H")) + 3600
    except ValueError:
        return time.time()
