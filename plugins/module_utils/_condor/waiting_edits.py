"""Edits in the site's files that the running daemons have not read. Any reconfig applies them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from .._node.changes import read_text, stat_of, stat_of_file
from .._node.errors import NodeError
from .._text import name_a_few, printable
from .config import Config, ConfigError, Setting, ask_config_val, config_files
from .daemon_addresses import daemon_addresses
from .layout import daemon_of, master_config
from .master import find_master
from .our_files import RECONFIGURE_DUE, assignments, due_keys, file_of, is_ours
from .raw_settings import CHANGING, DEFAULT, ENVIRONMENT, RawSettings, parse_listing

_PATIENCE = 15
_ASKED_AT_ONCE = 8
_NEED_A_RESTART = re.compile(r"USES?_SHARED_PORT$")
# Waiting for each of them again would only prolong the run.
_silent: set[str] = set()


class Edit(NamedTuple):
    name: str  # with no value, which could be a secret
    where: str

    def __str__(self) -> str:
        return printable(f"{self.name} ({self.where})")


def require_no_waiting_edits() -> None:
    config = master_config()
    if config and find_master(config):
        refuse(waiting_edits(config))


def refuse(edits: list[Edit]) -> None:
    if edits:
        raise NodeError(f"{describe(edits)} No reconfig was sent. {advice(edits)} Then run again.")


def describe(edits: list[Edit]) -> str:
    named = name_a_few(map(str, edits), 8, "; ")
    return f"HTCondor's files hold edits that its daemons have not read: {named}."


def advice(edits: list[Edit]) -> str:
    if any(_NEED_A_RESTART.search(each.name) for each in edits):
        return "Undo them, or restart HTCondor when no job runs: a reconfig would end jobs."
    said = "Undo them, or if they are meant and safe for running jobs, run condor_reconfig."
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
        answers = list(threads.map(lambda each: _edits_for(each, patience), addresses.values()))
    told = {daemon_of(name) for name, edits in zip(addresses, answers) if edits is not None}
    if "master" not in told and (files := unread_files(_sources(config), config)):
        raise NodeError(
            "The master does not tell its settings to `condor_config_val -master`, and"
            f" {files[0]} changed after it last read them, so a reconfig could apply"
            " edits that are not ours. Admit this host in ALLOW_READ, or check those files and run"
            " `systemctl reload condor`."
        )
    return sorted({edit for edits in answers for edit in edits or ()})


def unread_files(files: Iterable[Path], config: Config) -> list[str]:
    """Those that changed after the master's last reconfig, at which it writes its address."""
    address_file = stat_of_file(Path(config.text("MASTER_ADDRESS_FILE", "/")))
    last_read = address_file.st_mtime if address_file else 0
    return [str(each) for each in files if (its := stat_of(each)) and its.st_ctime > last_read]


def _sources(config: Config) -> list[Path]:
    files = [each for each in config_files() if not is_ours(each)]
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


def _edits_for(address: str, patience: float) -> list[Edit] | None:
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
    excused = _not_the_sites_edits(running, files)
    written = (key for key, each in files.by_key.items() if each.source != DEFAULT)
    doubtful = [
        key
        for key in dict.fromkeys((*running, *written))
        if excused.isdisjoint(files.keys_for(key)) and _differs(running.get(key), files.get(key))
    ]
    if not doubtful:
        return []
    # A summary leaves out what equals its default. The tool takes a leading ^ for a template.
    pattern = f"(^)(OPSYS|{'|'.join(map(re.escape, doubtful))})$"
    now = parse_listing(_ask(address, patience, "-dump", "-verbose", pattern))
    if "OPSYS" not in now:
        return None
    return [
        _edit(key, now.get(key), files)
        for key in doubtful
        if _differs(now.get(key), files.get(key))
    ]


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
