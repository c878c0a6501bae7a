"""A file of ours in HTCondor's configuration folder."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from .._node.changes import HEADER, RUN_FOLDER, read_bytes, store
from .._node.commands import attempt
from .._node.errors import NodeError
from .._node.processes import wait_for_a_lull
from .config import Config, ConfigError

# There from before a setting is written until the master has read it, so that a run that is
# interrupted in between is finished by the next.
RECONFIGURE_DUE = RUN_FOLDER / "reconfigure-due"
_PACKAGED_FOLDER = "/etc/condor/config.d"


class Value(NamedTuple):
    value: str
    reason: str


def store_for_daemons(path: Path, text: str | None) -> None:
    """For a file under /run, whose usual SELinux label HTCondor's domains may not read."""
    store(path, text, labelled_as=Path(_PACKAGED_FOLDER, path.name))


def assignments(text: str) -> dict[str, str]:
    return dict(re.findall(r"^([\w.-]+) = (.*)$", text, re.MULTILINE))


def is_in_force(value: str, effective: str) -> bool:
    """A value with a macro in it is in force if its other words are."""
    if "$(" not in value:
        return effective.lower() == value.lower()
    return all(word in effective.lower() for word in re.split(r"\$\(.*?\)|[ ,]", value.lower()))


def views(settings: Mapping[str, str], subsystem: str) -> Iterator[tuple[str, str, Config]]:
    """Each name and value, with the settings of the daemon that reads it."""
    by_reader: dict[str, dict[str, str]] = {}
    for full_name, value in settings.items():
        prefix, _dot, name = full_name.rpartition(".")
        by_reader.setdefault(prefix or subsystem, {})[name] = value
    for reader, own in by_reader.items():
        config = Config(own, reader)
        yield from ((name, value, config) for name, value in own.items())


def render(settings: Mapping[str, str], reasons: Mapping[str, str] | None = None) -> str | None:
    lines = (
        (f"# {reasons[name]}\n" if reasons else "") + f"{name} = {value}\n"
        for name, value in settings.items()
    )
    return HEADER + "".join(lines) if settings else None


class DropIn:
    def __init__(self, name: str, config: Config | None) -> None:
        folders = config.words("LOCAL_CONFIG_DIR") if config else [_PACKAGED_FOLDER]
        if not folders:
            raise NodeError("HTCondor reads no configuration folder here: set LOCAL_CONFIG_DIR.")
        places = [Path(folder, f"90-poolnet-{name}.config") for folder in folders]
        # The site may have added a folder since we wrote it, and removal must still find it.
        self.path = next(filter(Path.exists, reversed(places)), places[-1])
        self._folders = {place.parent for place in places[: places.index(self.path) + 1]}
        self._installed = config is not None

    def owns(self, source: str) -> bool:
        return source.startswith(f"{self.path},")

    def require_not_overridden(self, settings: Mapping[str, str], subsystem: str) -> None:
        """Stop, before anything is written, if a file that HTCondor reads later has its own say."""
        if not self._installed or not settings:
            return
        listed = attempt("condor_config_val", "-config").stdout.splitlines()
        files = [Path(line.strip()) for line in listed if line.startswith("\t")]
        # The main file comes first, then the folders up to ours, then all that is read later.
        later = [
            file
            for file in files[1:]
            if file.parent not in self._folders
            or (file.parent == self.path.parent and file > self.path)
        ]
        # Only reading it back can tell what becomes of a macro, or of a name with a prefix.
        plain = {k: v for k, v in settings.items() if "$(" not in v and "." not in k}
        for name, value, now in views(plain, subsystem):
            if any(now.source(name).startswith(f"{file},") for file in later):
                self._compare(name, value, now)

    def write(self, text: str | None, expected: Mapping[str, str], subsystem: str) -> None:
        """Write the file and check the effective values. If they are wrong, put it back."""
        before = read_bytes(self.path)
        store(RECONFIGURE_DUE, "")
        if text is None and before is not None:
            # A shadow or starter that has listed the folder exits if a file of the list has gone.
            wait_for_a_lull()
        store(self.path, text)
        try:
            if self._installed:
                if not expected:
                    Config((), subsystem)  # It raises if the rest cannot do without the file.
                for name, value, effective in views(expected, subsystem):
                    self._compare(name, value, effective)
        except (NodeError, ConfigError):
            store(self.path, before)
            raise

    def _compare(self, name: str, value: str, effective: Config) -> None:
        if not is_in_force(value, effective.text(name)):
            raise NodeError(
                f"{name} must be {value}, but {effective.source(name)} sets it to"
                f" {effective.text(name) or 'nothing'}, overriding {self.path}. Remove it there."
            )
