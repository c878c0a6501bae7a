"""A file of ours in HTCondor's configuration folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .._node.changes import HEADER, Changes, read_bytes, read_text, store
from .._node.errors import NodeError
from .._node.processes import wait_for_a_lull
from .._text import name_a_few, printable
from . import our_files
from .config import Config, ConfigError, Setting, UnreadableConfigError, config_files
from .layout import daemons_here
from .our_files import assignments, file_of, is_ours
from .raw_settings import DEFAULT, DETECTED, ENVIRONMENT, RawSettings
from .waiting_edits import is_undoing, require_no_waiting_edits

_PACKAGED_FOLDER = "/etc/condor/config.d"
_EXCLUDED = "LOCAL_CONFIG_DIR_EXCLUDE_REGEXP"
_FOR_ONE_DAEMON = re.compile(r"(\w+)_MAX_FILE_DESCRIPTORS")


class Value(NamedTuple):
    value: str
    reason: str


def store_for_daemons(path: Path, text: str | None) -> None:
    """For a file under /run, whose usual SELinux label HTCondor's domains may not read."""
    store(path, text, labelled_as=Path(_PACKAGED_FOLDER, path.name))


def is_in_force(value: str, effective: str) -> bool:
    """A value with a macro in it is in force if its other words are."""
    if "$" not in value:
        return effective.lower() == value.lower()
    words = re.split(r"\$\w*\((?:[^()]|\(.*?\))*\)|[ ,]", value.lower())
    return all(word in effective.lower() for word in words)


def by_reader(settings: Mapping[str, str], readers: Sequence[str]) -> dict[str, dict[str, str]]:
    """The names and values that each daemon is to have. `readers` read the keys with no prefix."""
    found: dict[str, dict[str, str]] = {}
    for key, value in sorted(settings.items(), key=lambda pair: "." in pair[0]):
        prefix, _dot, name = key.rpartition(".")
        for reader in [prefix] if prefix else _FOR_ONE_DAEMON.findall(name) or readers:
            found.setdefault(reader, {})[name] = value
    return found


def views(settings: Mapping[str, str], *readers: str) -> Iterator[tuple[str, str, Config]]:
    """Each name and value, with the settings of the daemon that reads it."""
    for reader, own in by_reader(settings, readers).items():
        config = Config(own, reader)
        yield from ((name, value, config) for name, value in own.items())


def render(settings: Mapping[str, str]) -> str | None:
    lines = (f"{name} = {value}\n" for name, value in settings.items())
    return HEADER + "".join(lines) if settings else None


class DropIn:
    def __init__(self, name: str, config: Config | None, *, is_the_users: bool = False) -> None:
        """The user's own settings are for every daemon, and what is built on them is to follow."""
        folders = config.words("LOCAL_CONFIG_DIR") if config else [_PACKAGED_FOLDER]
        if not folders:
            raise NodeError(
                "HTCondor reads no configuration folder here: set LOCAL_CONFIG_DIR, and run"
                " condor_reconfig."
            )
        file = f"{our_files.PREFIX}{name}.config"
        self._config, self._is_the_users = config, is_the_users
        self._folders = list(map(Path, folders))
        # The site may have changed its folders since we wrote it, and removal must still find it.
        places = [folder / file for folder in reversed(self._folders)]
        if os.geteuid() == 0:
            places += [each for each in our_files.recorded() if each.name == file]
        self.path = next(filter(Path.exists, places), places[0])

    def owns(self, source: str) -> bool:
        return source.startswith(f"{self.path},")

    def require_possible(self, text: str | None, expected: Mapping[str, str]) -> None:
        """Stop, before anything is written, unless a reconfig would apply this and nothing else."""
        if self._config and text and not is_undoing():
            self._require_read()
            self._require_not_overridden(expected)
        if self._config and (text or "") != read_text(self.path):
            require_no_waiting_edits()

    def plan(self, text: str | None, changes: Changes) -> bool:
        """Record what writing this would change, and return whether that is anything."""
        before = read_text(self.path) or None
        if text and not before and self.path in our_files.recorded():
            changes.notes.append(f"{self.path} had been deleted. {our_files.BESIDE_ANOTHER_TOOL}")
        if differs := changes.plan_file(self.path, text):
            changes.undoing.append(lambda: self._put_back(before))
        elif changes.check_mode:
            changes.has_chores |= not our_files.is_recorded(self.path)
        else:
            our_files.record(self.path)
        return differs

    def write(self, text: str | None, expected: Mapping[str, str]) -> None:
        """Write the file and check the effective values. If they are wrong, put it back."""
        before, due_before = read_bytes(self.path), read_bytes(our_files.RECONFIGURE_DUE)
        keys = {*assignments(read_text(self.path)), *assignments(text or "")}
        our_files.mark_due(keys)
        if text is None and before is not None:
            # A shadow or starter that has listed the folder exits if a file of the list has gone.
            wait_for_a_lull()
        earlier = self._all_settings()
        store(self.path, text)
        try:
            others = _side_effects(earlier, self._all_settings(), keys)
            if others and expected and not (self._is_the_users or is_undoing()):
                told = (printable(f"{key} ({source})") for key, source in others.items())
                raise NodeError(
                    f"Your files test a setting in {self.path}, so it would also change"
                    f" {name_a_few(told, 5)}. It was not applied. Take that condition out, and"
                    " run condor_reconfig."
                )
            our_files.mark_due(others)
            is_checked = self._config and not is_undoing()
            for name, value, now in views(expected, *self._readers()) if is_checked else ():
                if not (self.owns(now.source(name)) or is_in_force(value, now.text(name))):
                    raise self._overridden(name, value, Setting(now.text(name), now.source(name)))
        except (NodeError, ConfigError):
            store(self.path, before)
            store(our_files.RECONFIGURE_DUE, due_before)
            raise
        our_files.record(self.path)

    def _put_back(self, text: str | None) -> None:
        try:
            self.write(text, {})
        except UnreadableConfigError:  # Someone else's slip must not leave our change in place.
            store(self.path, text)
            our_files.record(self.path)

    def _readers(self) -> list[str]:
        return daemons_here(self._config) if self._config and self._is_the_users else ["MASTER"]

    def _all_settings(self) -> list[RawSettings]:
        return list(map(RawSettings, daemons_here(self._config))) if self._config else []

    def _require_read(self) -> None:
        config = Config([_EXCLUDED], "MASTER")
        # Python's patterns are near enough to HTCondor's, and the file is read back in any case.
        try:
            is_excluded = config.text(_EXCLUDED) and re.search(
                config.text(_EXCLUDED), self.path.name
            )
        except re.error:
            return
        if is_excluded:
            raise NodeError(
                f"HTCondor would not read {self.path}, which {_EXCLUDED}"
                f" ({config.source(_EXCLUDED)}) excludes. Have it spare {our_files.PREFIX}*,"
                " and run condor_reconfig."
            )

    def _require_not_overridden(self, expected: Mapping[str, str]) -> None:
        later = self._files_read_later()
        for reader, own in by_reader(expected, self._readers()).items():
            now, effective = RawSettings(reader), Config(own, reader)
            for name, value in own.items():
                source, key = now.get(name).source, f"{reader}.{name}"
                theirs, ours = now.key_of(name), key if key in expected else name
                if theirs != ours:
                    wins = theirs == key and source not in {DEFAULT, DETECTED}
                else:  # Only reading it back can tell whether a later file adds to our list.
                    wins = source == ENVIRONMENT or (file_of(source) in later and "$" not in value)
                if wins and not is_ours(source) and not is_in_force(value, effective.text(name)):
                    raise self._overridden(name, value, Setting(effective.text(name), source))

    def _files_read_later(self) -> set[Path]:
        main, *files = map(Path, config_files() or [""])
        own = self.path.parent
        folders = self._folders[self._folders.index(own) + 1 :] if own in self._folders else []
        later = {f for f in files if f.parent in folders or (f.parent == own and f > self.path)}
        # Folders that the main file names come before LOCAL_CONFIG_FILE, and any others after it.
        config = Config(["LOCAL_CONFIG_DIR", "LOCAL_CONFIG_FILE"], "MASTER")
        if config.source("LOCAL_CONFIG_DIR").startswith((f"{main},", DEFAULT)):
            later |= set(map(Path, config.words("LOCAL_CONFIG_FILE")))
        return later

    def _overridden(self, name: str, value: str, found: Setting) -> NodeError:
        where, then = found.source, "run condor_reconfig"
        if where == ENVIRONMENT:
            where = f"_CONDOR_{name} in the environment of the master"
            then = "restart HTCondor when no job runs"
        return NodeError(
            f"{name} must be {value}, but {where} sets it to {found.value or 'nothing'},"
            f" overriding {self.path}. Remove it there, and {then}."
        )


def _side_effects(
    before: list[RawSettings], after: list[RawSettings], written: set[str]
) -> dict[str, str]:
    """The other keys that a file has changed, as by an `if` in the site's, with their sources."""
    found: dict[str, str] = {}
    names = {key.rpartition(".")[2].upper() for key in written}
    for old, new in zip(before, after):
        differing = {}
        for key in (old.by_key.keys() | new.by_key.keys()) - new.changing():
            then, now = old.get(key), new.get(key)
            is_written = key.rpartition(".")[2] in names or is_ours(then.source + now.source)
            if then.value != now.value and not is_written:
                differing[key] = then.source if now.source == DEFAULT else now.source
        unsteady = new.unsteady(differing)
        found |= {key: source for key, source in differing.items() if key not in unsteady}
    return found
