"""HTCondor's effective settings, as its own `condor_config_val` computes them."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import NamedTuple

_TIMEOUT = 30
_ASSIGNMENT = re.compile(r"([A-Za-z_][\w.]*) (?:= ?(.*)|@=(\w+))")
_TRUTH = {"true": True, "t": True, "yes": True, "false": False, "f": False, "no": False}


class ConfigError(Exception):
    """HTCondor's configuration cannot be read, or holds a value that makes no sense."""


class UnreadableConfigError(ConfigError):
    """HTCondor itself refuses its files, so no daemon could start."""


class Setting(NamedTuple):
    value: str
    source: str  # such as "/etc/condor/config.d/50-site, line 3"


def find_tool(name: str) -> str | None:
    """Find one of HTCondor's programs: on PATH, or in the installation of a master above us."""
    folders = [os.environ.get("PATH", ""), "/usr/bin", "/usr/sbin", "/usr/local/bin"]
    try:
        parent = os.readlink(f"/proc/{os.getppid()}/exe") if os.geteuid() == 0 else ""
    except OSError:  # Even root may not look without CAP_SYS_PTRACE, as in most containers.
        parent = ""
    if os.path.basename(parent) == "condor_master":
        folders.insert(0, os.path.join(os.path.dirname(os.path.dirname(parent)), "bin"))
    # Not shutil.which: importing shutil loads every compression library, and slows the daemon.
    paths = (os.path.join(each, name) for each in ":".join(folders).split(":") if each)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def parse_verbose(output: str) -> dict[str, Setting]:
    """Read the output of `condor_config_val -verbose NAME...`."""
    settings: dict[str, Setting] = {}
    name = ""
    lines = iter(output.split("\n"))
    for line in lines:
        if found := _ASSIGNMENT.fullmatch(line):
            # The name carries a prefix when `SUBSYSTEM.NAME` supplied the value.
            name = found[1].rpartition(".")[2].upper()
            value = found[2] or ""
            if found[3]:
                value = " ".join(map(str.strip, takewhile(f"@{found[3]}".__ne__, lines)))
            settings[name] = Setting(value.strip(), "")
        elif name and line.startswith(" # at: "):
            settings[name] = Setting(settings[name].value, line.partition(": ")[2])
        elif not line:
            name = ""
    return settings


class Config:
    """The named settings as one of HTCondor's daemons would see them now."""

    def __init__(
        self,
        names: Iterable[str],
        subsystem: str,
        overrides: Mapping[str, str] | None = None,
        environment: Mapping[str, str] | None = None,
        local_name: str = "",
    ) -> None:
        self._reader = (
            "-subsystem",
            subsystem,
            *(("-local-name", local_name) if local_name else ()),
        )
        self._environment = {f"_CONDOR_{key}": value for key, value in (overrides or {}).items()}
        self._environment.update(environment or {})
        # The exit status is 1 for an undefined name too, so look for a value that is always there.
        output, errors = self._ask("-verbose", "OPSYS", *names)
        self._settings = parse_verbose(output)
        if "OPSYS" not in self._settings:
            raise UnreadableConfigError(f"HTCondor cannot read its configuration: {errors}")

    def text(self, name: str, default: str = "") -> str:
        setting = self._settings.get(name)
        return setting.value if setting and setting.value else default

    def words(self, name: str) -> list[str]:
        return self.text(name).replace(",", " ").split()

    def source(self, name: str) -> str:
        setting = self._settings.get(name)
        return setting.source if setting else "nowhere"

    def integer(self, name: str, default: int) -> int:
        text = self.text(name, str(default))
        if not re.fullmatch(r"[-+]?[0-9]+", text):
            text = self._ask("-macro", f"$INT({name})")[0]
        try:
            return int(text)
        except ValueError:
            raise self.invalid(name, "a whole number") from None

    def boolean(self, name: str, *, default: bool) -> bool:
        text = self.text(name, str(default)).lower()
        return _TRUTH[text] if text in _TRUTH else self.integer(name, 0) != 0

    def invalid(self, name: str, expected: str) -> ConfigError:
        return ConfigError(f"{name} = {self.text(name)} ({self.source(name)}) must be {expected}")

    def _ask(self, *arguments: str) -> tuple[str, str]:
        return ask_config_val(*self._reader, *arguments, environment=self._environment)


def config_files() -> list[str]:
    """Those that HTCondor reads, the main one first."""
    listed = ask_config_val("-config")[0].splitlines()
    return [line.strip() for line in listed if line.startswith("\t") and not line.endswith("|")]


def ask_config_val(
    *arguments: str, environment: Mapping[str, str] | None = None, timeout: float = _TIMEOUT
) -> tuple[str, str]:
    """Its output, and the start of its complaints."""
    tool = find_tool("condor_config_val")
    if tool is None:
        raise ConfigError("condor_config_val is not on PATH")
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("CONDOR_PRIVATE_", "CONDOR_INHERIT"))
    }
    try:
        done = subprocess.run(
            [tool, *arguments],
            env={**inherited, **(environment or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ConfigError(f"condor_config_val failed: {type(error).__name__}") from error
    return done.stdout, " ".join(done.stderr.split())[:500]
