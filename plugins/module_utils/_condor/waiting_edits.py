"""Edits in the site's files that the running daemons have not read. Any reconfig applies them."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from .._node.changes import read_text, stat_of, stat_of_file
from .._node.errors import NodeError
from .._text import name_a_few, printable
from .config import Config, ConfigError, Setting, ask_config_val, config_files
from .daemon_addresses import daemon_addresses
from .layout import daemon_of, master_config
from .map_files import map_files
from .master import find_master
from .our_files import RECONFIGURE_DUE, assignments, due_keys, file_of, is_ours
from .raw_settings import CHANGING, DEFAULT, ENVIRONMENT, RawSettings, parse_listing
from .upgrade import is_as_packaged, version_in

_PATIENCE, _PATIENCE_IN_AN_UNDO = 15, 5
_ASKED_AT_ONCE = 8
_CLOCKS_DIFFER = 5  # seconds, as a file server's may
_BY_ITS_DATE = " has changed"
_NEED_A_RESTART = re.compile(r"USES?_SHARED_PORT$")
# Waiting for each of them again would only prolong the run.
_silent: set[str] = set()
_overruled: list[set[Edit]] = []  # one while a harmful change is being undone


class Edit(NamedTuple):
    name: str  # with no value, which could be a secret
    where: str

    def __str__(self) -> str:
        return printable(f"{self.name} ({self.where})")


@contextlib.contextmanager
def overruling_waiting_edits() -> Iterator[set[Edit]]:
    """Nothing may hold up the undoing of harm. The set gathers the edits that would have."""
    _overruled.append(set())
    try:
        yield _overruled[-1]
    finally:
        _overruled.pop()


def is_undoing() -> bool:
    return bool(_overruled)


def require_no_waiting_edits() -> None:
    config = master_config()
    if not (config and find_master(config)):
        return
    if not is_undoing():
        refuse(waiting_edits(config))
        return
    try:
        refuse(waiting_edits(config, _PATIENCE_IN_AN_UNDO))
    except NodeError:  # The master does not tell.
        refuse([Edit("any setting", each) for each in unread_files(_sources(config), config)])


def refuse(edits: list[Edit]) -> None:
    if is_undoing():
        _overruled[-1].update(edits)
    elif edits:
        raise NodeError(f"{describe(edits)} No reconfig was sent. {advice(edits)} Then run again.")


def describe(edits: list[Edit]) -> str:
    named = name_a_few(map(str, edits), 8, "; ")
    return f"HTCondor's files hold edits that its daemons have not read: {named}."


def advice(edits: list[Edit]) -> str:
    if any(_NEED_A_RESTART.search(each.name) for each in edits):
        return "Undo them, or restart HTCondor when no job runs: a reconfig would end jobs."
    said = "Undo them, or if they are meant and safe for running jobs, run condor_reconfig."
    if any(each.where.endswith(_BY_ITS_DATE) for each in edits):
        said += " A map file is judged by its date, so run that after undoing its edit too."
    if any("|" in each.where for each in edits):
        said += f" If a command gives a new value each time, list that setting in {CHANGING}."
    return said


def waiting_edits(
    config: Config, patience: float = _PATIENCE, only: Collection[str] | None = None
) -> list[Edit]:
    """Of a running HTCondor. The master speaks for any daemon that is too busy to answer."""
    addresses = daemon_addresses(config)
    if only is not None:
        addresses = {name: each for name, each in addresses.items() if daemon_of(name) in only}
    with ThreadPoolExecutor(_ASKED_AT_ONCE) as threads:
        answers = list(
            threads.map(lambda each: _edits_for(each, config, patience), addresses.values())
        )
    told = {daemon_of(name) for name, edits in zip(addresses, answers) if edits is not None}
    if "master" not in told and (files := unread_files(_sources(config), config)):
        raise NodeError(
            "The master does not tell its settings to `condor_config_val -master`, and"
            f" {files[0]} changed after it last read them, so a reconfig could apply"
            " edits that are not ours. Check those files, and run `systemctl reload condor`. To"
            " have their settings compared in future, admit this host in ALLOW_READ first."
        )
    return sorted({edit for edits in answers for edit in edits or ()})


def unread_files(files: Iterable[Path], config: Config, daemon: str = "MASTER") -> list[str]:
    """Those that changed after the daemon's last reconfig, at which it writes its address."""
    name = f"{daemon}_ADDRESS_FILE"
    own = config if daemon == "MASTER" else Config([name], daemon)
    address_files = (config.text("MASTER_ADDRESS_FILE", "/"), own.text(name, "/"))
    written = (stat_of_file(Path(each)) for each in address_files)
    last_read = max(each.st_mtime if each else 0 for each in written)
    # No reconfig would ever be later than a date that a wrong clock gave.
    latest = time.time() + _CLOCKS_DIFFER
    dates = ((each, stat_of(each)) for each in files)
    return [str(each) for each, status in dates if status and last_read < status.st_ctime < latest]


def _sources(config: Config) -> list[Path]:
    files = [each for each in config_files() if not is_ours(each)]
    files += [str(path) for _name, path in map_files(RawSettings("MASTER"))]
    # A folder shows that a file has gone, unless it is we who changed it.
    folders = [] if RECONFIGURE_DUE.exists() else config.words("LOCAL_CONFIG_DIR")
    return list(map(Path, files + folders))


def _ask(address: str, patience: float, *question: str) -> str:
    if address not in _silent:
        try:
            return ask_config_val("-address", address, *question, timeout=patience)[0]
        except ConfigError:
            _silent.add(address)
    return ""


def _edits_for(address: str, config: Config, patience: float) -> list[Edit] | None:
    """None if that daemon does not tell."""
    summary = _ask(address, patience, "-summary")
    running = parse_listing(summary)
    if not running or not summary.endswith("\n\n"):
        return None
    identity = _ask(address, patience, "SUBSYSTEM", "LOCALNAME").split()
    if len(identity) != 2:
        return None
    given = {key: each.value for key, each in running.items() if each.source == ENVIRONMENT}
    files = RawSettings(identity[0], identity[1] if identity[1] != identity[0] else "", given)
    edits = _in_settings(address, running, files, patience)
    if edits is None:
        return None
    if version_in(summary) not in {"", files.get("CONDOR_VERSION").value}:
        edits = _apart_from_the_upgrade(edits, running, files, config)
    return [*edits.values(), *_in_map_files(files, config)]


def _in_settings(
    address: str, running: Mapping[str, Setting], files: RawSettings, patience: float
) -> dict[str, Edit] | None:
    excused = _not_the_sites_edits(running, files)
    written = (key for key, each in files.by_key.items() if each.source != DEFAULT)
    doubtful = [
        key
        for key in dict.fromkeys((*running, *written))
        if excused.isdisjoint(files.keys_for(key)) and _differs(running.get(key), files.get(key))
    ]
    if not doubtful:
        return {}
    # A summary leaves out what equals its default. The tool takes a leading ^ for a template.
    pattern = f"(^)(OPSYS|{'|'.join(map(re.escape, doubtful))})$"
    now = parse_listing(_ask(address, patience, "-dump", "-verbose", pattern))
    if "OPSYS" not in now:
        return None
    keys = {key for key in doubtful if _differs(now.get(key), files.get(key))}
    return {key: _edit(key, now.get(key), files) for key in keys - files.unsteady(keys)}


def _apart_from_the_upgrade(
    edits: Mapping[str, Edit], running: Mapping[str, Setting], files: RawSettings, config: Config
) -> dict[str, Edit]:
    """Another version has other defaults and templates, so only a file that was edited counts."""
    sources = {
        key: {file_of(each.source) for each in (files.get(key), running.get(key)) if each}
        for key in edits
    }
    paths = {path for each in sources.values() for path in each if not str(path).startswith("<")}
    present = {*paths, *map(Path, config_files())}
    unread = set(map(Path, unread_files(present, config, files.subsystem)))
    packaged = set(filter(is_as_packaged, unread))
    # A package may bring its file under a new name. A command is no file, and counts as gone.
    renamed_in = {each.parent for each in packaged}
    gone = {each for each in paths if not each.exists() and each.parent not in renamed_in}
    edited = {each for each in (unread - packaged) | gone if not is_ours(str(each))}
    return {key: edit for key, edit in edits.items() if sources[key] & edited}


def _in_map_files(files: RawSettings, config: Config) -> list[Edit]:
    named_by_us = due_keys()  # A map that our own change brings in has not been read either.
    names = {str(path): name for name, path in map_files(files) if name not in named_by_us}
    unread = unread_files(map(Path, names), config, files.subsystem) if names else []
    return [Edit(names[each], f"{each}{_BY_ITS_DATE}") for each in unread]


def _differs(running: Setting | None, written: Setting) -> bool:
    return (running.value if running else "").split() != written.value.split()


def _edit(key: str, running: Setting | None, files: RawSettings) -> Edit:
    source = files.get(key).source
    if source == DEFAULT and running:
        return Edit(key, f"no longer in {file_of(running.source)}")
    return Edit(
        files.key_of(key), f"in a file before {file_of(source)}" if is_ours(source) else source
    )


def _not_the_sites_edits(running: Mapping[str, Setting], files: RawSettings) -> set[str]:
    """The keys that come from no file, and those that differ by a change in one of ours."""
    keys = due_keys() | files.changing()
    keys |= {key for key, each in running.items() if each.source.startswith("<")}
    ours = {key for key, each in files.by_key.items() if is_ours(each.source)}
    for key, each in running.items():
        if not is_ours(each.source):
            continue
        line = assignments(read_text(file_of(each.source))).get(key)
        # Our SHARED_PORT holds only while our daemon's file is whole.
        if line is None or key == "SHARED_PORT":
            ours.add(key)
        elif re.search(rf"\$\({key.rpartition('.')[2]}[):]", line):
            ours.discard(key)  # It adds to the site's line, and so shows an edit of that.
    return keys | ours
