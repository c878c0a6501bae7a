"""All of a daemon's settings as they are written, with their macros not expanded."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile

from .config import Setting, UnreadableConfigError, ask_config_val

DEFAULT, DETECTED, ENVIRONMENT = "<Default>", "<Detected>", "<Environment>"
# The site's list of settings that differ each time that its files are read.
CHANGING = "POOLNET_CHANGING_SETTINGS"
# A daemon reads its own list of what `condor_config_val -set` gave it only when it starts.
_BOOKKEEPING = (CHANGING, "RUNTIME_CONFIG_ADMIN")
_ASSIGNMENT = re.compile(r"([^\s#=]+) (?:= ?(.*)|@=(\w+))")


def parse_listing(output: str) -> dict[str, Setting]:
    """Read what `condor_config_val` prints for `-summary`, or for `-dump -verbose`."""
    settings: dict[str, Setting] = {}
    key = file = ""
    lines = iter(output.split("\n"))
    for line in lines:
        if found := _ASSIGNMENT.fullmatch(line):
            key, value = found[1].upper(), found[2] or ""
            if found[3]:
                value = " ".join(map(str.strip, takewhile(f"@{found[3]}".__ne__, lines)))
            settings[key] = Setting(value.strip(), file)
        elif line.startswith("# from "):
            file = line.removeprefix("# from ")
        elif key and line.startswith(" # at: "):
            settings[key] = Setting(settings[key].value, line.removeprefix(" # at: "))
    return settings


class RawSettings:
    """As that daemon would read them from the files now."""

    def __init__(
        self, subsystem: str, local_name: str = "", overrides: Mapping[str, str] | None = None
    ) -> None:
        self.subsystem = subsystem
        self.prefixes = [f"{each.upper()}." for each in (local_name, subsystem) if each]
        self._reader = (
            "-subsystem",
            subsystem,
            *(("-local-name", local_name) if local_name else ()),
        )
        self._environment = {f"_CONDOR_{name}": value for name, value in (overrides or {}).items()}
        self.by_key = self._read()

    def _read(self) -> dict[str, Setting]:
        question = (*self._reader, "-dump", "-verbose")
        output, errors = ask_config_val(*question, environment=self._environment)
        settings = parse_listing(output)
        if "OPSYS" not in settings:
            raise UnreadableConfigError(f"HTCondor cannot read its configuration: {errors}")
        return settings

    def keys_for(self, name: str) -> list[str]:
        """Each key that could give this daemon that setting, the strongest first."""
        return [f"{prefix}{name}" for prefix in (*self.prefixes, "")]

    def key_of(self, name: str) -> str:
        return next((key for key in self.keys_for(name) if key in self.by_key), name)

    def get(self, name: str) -> Setting:
        return self.by_key.get(self.key_of(name), Setting("", DEFAULT))

    def in_force(self) -> Iterator[tuple[str, Setting]]:
        """By name, with no prefix. Those meant for another daemon are left out."""
        for key, setting in self.by_key.items():
            name = key.rpartition(".")[2]
            if self.key_of(name) == key:
                yield name, setting

    def changing(self) -> set[str]:
        """The keys in which a difference is no edit."""
        listed = self.get(CHANGING).value.upper().replace(",", " ").split()
        detected = (key for key, each in self.by_key.items() if each.source == DETECTED)
        return {*_BOOKKEEPING, *listed, *detected}

    def unsteady(self, names: Iterable[str]) -> set[str]:
        """Those of them to which an included command gives another value a second later."""
        keys = {name: self.key_of(name) for name in names if "|" in self.get(name).source}
        if not keys:
            return set()
        time.sleep(1)
        later = self._read()
        return {name for name, key in keys.items() if later.get(key) != self.by_key[key]}
