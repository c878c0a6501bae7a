"""Our own program file and the stock daemon's, and how this process becomes either."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterable, Mapping

from ..._condor.config import Config, ConfigError
from .privileges import as_root

CONTROL_SIGNALS = (signal.SIGHUP, signal.SIGTERM, signal.SIGQUIT, signal.SIGINT)
_STOCK_FOLDERS = ("/usr/libexec/condor", "/usr/lib/condor/libexec")
_CHECK_TIMEOUT = 60


class Program:
    def __init__(self, path: str, version: str, arguments: list[str]) -> None:
        self.path, self.version, self.arguments = os.path.abspath(path), version, arguments
        self._signature = self._read_signature()

    def has_changed(self) -> bool:
        return self._read_signature() != self._signature

    def check(self) -> str:
        """Run the file on disk through its own check. Return its complaint, or nothing."""
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("CONDOR_INHERIT", "CONDOR_PRIVATE_"))
        }
        try:
            with as_root():
                done = subprocess.run(
                    [self.path, "--check-config"],
                    env=environment,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=_CHECK_TIMEOUT,
                    check=False,
                )
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        # A file cut short can be a valid script that does nothing, so look at what it said.
        if done.returncode == 0 and done.stdout.startswith("poolnet-shared-port "):
            return ""
        return " ".join(done.stderr.split())[-500:] or f"exit status {done.returncode}"

    def _read_signature(self) -> tuple[int, ...]:
        try:
            with as_root():
                status = os.stat(self.path)
        except OSError:
            return ()
        return (status.st_ino, status.st_size, status.st_mtime_ns)


def find_stock(config: Config | None) -> str | None:
    folders = []
    with contextlib.suppress(ConfigError):
        folders.append((config or Config(["LIBEXEC"], "SHARED_PORT")).text("LIBEXEC"))
    paths = (f"{folder}/condor_shared_port" for folder in (*folders, *_STOCK_FOLDERS))
    return next((path for path in paths if os.access(path, os.X_OK)), None)


def become(command: list[str], descriptors: Iterable[int], extra: Mapping[str, str]) -> None:
    """Replace this process, keeping its pid and `descriptors`. Returns only by raising OSError."""
    for descriptor in descriptors:
        os.set_inheritable(descriptor, True)
    # Blocked, as the master does it, so that a signal waits for the next program's handlers.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, CONTROL_SIGNALS)
    try:
        with as_root():
            os.execve(command[0], command, {**os.environ, **extra})  # noqa: S606
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
