"""Log files in HTCondor's style. A log that cannot be written never raises."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import syslog
import time
from typing import NamedTuple

from ..._condor.config import Config

_SECRET = re.compile(r"[0-9a-fA-F]{64}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_LIMIT = re.compile(r"([0-9]+(?:\.[0-9]*)?)\s*([a-z]*)")
_BYTES = {"": 1, "b": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}
_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400, "w": 604800}
_DEFAULT_TIME_FORMAT = "%m/%d/%y %H:%M:%S"


class LogSettings(NamedTuple):
    path: str
    max_bytes: int = 0
    max_seconds: int = 0
    rotations: int = 1
    truncate: bool = False
    time_format: str = _DEFAULT_TIME_FORMAT


TERMINAL = LogSettings("2>")


def log_setting_names(log: str) -> tuple[str, ...]:
    return (
        *(f"{log}_LOG", f"MAX_{log}_LOG", f"MAX_NUM_{log}_LOG", f"TRUNC_{log}_LOG_ON_OPEN"),
        *("DEBUG_TIME_FORMAT", "LOGS_USE_TIMESTAMP", "LOG_TO_SYSLOG", "MAX_DEFAULT_LOG"),
    )


def read_log_settings(config: Config, log: str) -> LogSettings:
    limit_name = f"MAX_{log}_LOG" if config.text(f"MAX_{log}_LOG") else "MAX_DEFAULT_LOG"
    found = _LIMIT.fullmatch(config.text(limit_name, "0").lower())
    amount, unit = (float(found[1]), found[2]) if found else (config.integer(limit_name, 0), "")
    seconds = next((size for name, size in _SECONDS.items() if unit.startswith(name)), 0)
    path = config.text(f"{log}_LOG")
    time_format = config.text("DEBUG_TIME_FORMAT", _DEFAULT_TIME_FORMAT).strip('"').rstrip()
    return LogSettings(
        path="SYSLOG" if path and config.boolean("LOG_TO_SYSLOG", default=False) else path,
        max_bytes=0 if seconds else int(amount * _BYTES.get(unit[:1], 1)),
        max_seconds=int(amount * seconds),
        rotations=max(1, config.integer(f"MAX_NUM_{log}_LOG", 1)),
        truncate=config.boolean(f"TRUNC_{log}_LOG_ON_OPEN", default=False),
        time_format="%s" if config.boolean("LOGS_USE_TIMESTAMP", default=False) else time_format,
    )


def describe_exception(error: BaseException) -> list[str]:
    """A traceback without source text, which an upgrade may have replaced under us."""
    lines = ["Traceback (most recent call last):"]
    entry = error.__traceback__
    while entry:
        code = entry.tb_frame.f_code
        lines.append(f'  File "{code.co_filename}", line {entry.tb_lineno}, in {code.co_name}')
        entry = entry.tb_next
    return [*lines, f"{type(error).__name__}: {error}"]


class Log:
    def __init__(self, settings: LogSettings) -> None:
        self.settings = settings

    def start(self) -> None:
        if self.settings.truncate:
            with contextlib.suppress(OSError):
                os.truncate(self.settings.path, 0)

    def write(self, *lines: str) -> None:
        path = self.settings.path
        clean = [_CONTROL.sub("?", _SECRET.sub("<hidden>", line)) for line in lines]
        stamp = time.strftime(self.settings.time_format)
        text = "".join(f"{stamp} {line}\n" for line in clean).encode(errors="replace")
        with contextlib.suppress(OSError):
            if path == "SYSLOG":
                syslog.openlog("condor_shared_port", syslog.LOG_PID, syslog.LOG_DAEMON)
                for line in clean:
                    syslog.syslog(line)
            elif path in {"1>", "2>"}:
                os.write((sys.stdout if path == "1>" else sys.stderr).fileno(), text)
            elif path:
                self._append(text)

    def _append(self, text: bytes) -> None:
        # Opened for each write, so that a moved file or a recreated folder needs no signal.
        with contextlib.suppress(OSError):
            self._rotate_if_due()
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK
        if os.geteuid() == 0:  # Another account may have left a link in the log folder.
            flags |= os.O_NOFOLLOW
        descriptor = os.open(self.settings.path, flags, 0o644)
        try:
            os.write(descriptor, text)
        finally:
            os.close(descriptor)

    def _rotate_if_due(self) -> None:
        settings = self.settings
        path, period, rotations = settings.path, settings.max_seconds, settings.rotations
        status = os.stat(path)
        too_big = 0 < settings.max_bytes <= status.st_size
        too_old = period and status.st_size and status.st_mtime // period < time.time() // period
        if not (too_big or too_old):
            return
        if rotations == 1:
            os.replace(path, f"{path}.old")
            return
        os.replace(path, f"{path}.{time.strftime('%Y%m%dT%H%M%S')}")
        folder, name = os.path.split(os.path.abspath(path))
        rotated = re.compile(re.escape(name) + r"\.[0-9]{8}T[0-9]{6}")
        for old in sorted(filter(rotated.fullmatch, os.listdir(folder)))[:-rotations]:
            os.unlink(os.path.join(folder, old))
