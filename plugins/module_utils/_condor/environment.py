"""Gives this process the environment of the pool's master, so that tools read what it reads."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from .._node.changes import read_text
from .._node.commands import attempt
from .._node.processes import Process, all_processes, find_process
from .._node.systemd import is_enabled
from .config import Config, ConfigError, find_tool
from .master import find_master

_UNIT = "condor.service"
_MAIN_FILE, _PACKAGED_FILE = "CONDOR_CONFIG", "/etc/condor/condor_config"
_IS_CONDORS = re.compile(r"CONDOR_CONFIG$|_CONDOR_", re.IGNORECASE)
# These tie a process to its parent or to systemd, or would change how other programs start.
_NOT_TAKEN = re.compile(
    r"CONDOR_(PRIVATE|INHERIT|PARENT_ID)|_CONDOR_ANCESTOR|NOTIFY_SOCKET|WATCHDOG_|LISTEN_"
    r"|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_|LD_PRELOAD|PATH$|TMPDIR$"
)


def follow_master(main_file: str | None) -> None:
    """Of the master that runs on `main_file`, or without one of the master that serves the pool."""
    if main_file and not os.path.isfile(main_file):
        raise ConfigError(f"poolnet_condor_config: there is no file {main_file} here. Correct it.")
    masters = _root_masters()
    if main_file:
        master = next((each for each in masters if _reads(masters[each], main_file)), None)
    else:
        master = _choose(masters)
    if master:
        for name in list(filter(_IS_CONDORS.match, os.environ)):
            del os.environ[name]
        _take(masters[master])
        os.environ["PATH"] = f"{_program(master).parents[1]}/bin:{os.environ.get('PATH', '')}"
    elif not main_file:
        _take(_unit_environment())
    if main_file:
        os.environ[_MAIN_FILE] = main_file


def _take(environment: Mapping[str, str]) -> None:
    os.environ.update({k: v for k, v in environment.items() if not _NOT_TAKEN.match(k)})


def _root_masters() -> dict[Process, dict[str, str]]:
    """Anyone can name a process so, and root must not run tools in a user's environment."""
    masters = {}
    for process in all_processes():
        if process.name != "condor_master" or process.number_after("status", "Uid:") != 0:
            continue
        with contextlib.suppress(OSError):  # Only root may look.
            if _program(process).name == "condor_master" and _is_the_hosts_own(process):
                masters[process] = _environment_of(process)
    return masters


def _program(process: Process) -> Path:
    return Path(os.readlink(f"/proc/{process.pid}/exe").removesuffix(" (deleted)"))


def _is_the_hosts_own(process: Process) -> bool:
    """Not a container's, nor a fork of a master, nor part of a job."""
    parent = find_process(process.parent)
    while parent and not parent.name.startswith("condor_"):
        parent = find_process(parent.parent)
    return parent is None and process.shares_our_namespaces()


def _environment_of(master: Process) -> dict[str, str]:
    pairs = (each.partition("=") for each in master.read("environ").split("\0"))
    environment = {name: value for name, equals, value in pairs if name and equals}
    if given := re.search(r"\0-c(?:onfig)?\0([^\0]+)", master.read("cmdline")):
        environment[_MAIN_FILE] = given[1]
    return environment


def _reads(environment: Mapping[str, str], main_file: str) -> bool:
    own = environment.get(_MAIN_FILE, _PACKAGED_FILE)
    return os.path.realpath(own) == os.path.realpath(main_file)


def _choose(masters: Mapping[Process, Mapping[str, str]]) -> Process | None:
    if in_unit := [each for each in masters if f"/{_UNIT}" in each.read("cgroup")]:
        return in_unit[0]
    others = [each for each in masters if "condor-ce" not in masters[each].get(_MAIN_FILE, "")]
    if not others:
        return None
    with contextlib.suppress(ConfigError):
        if (usual := find_master()) in others:
            return usual
    if len(others) == 1 and not _is_beside_a_stopped_one(masters[others[0]]):
        return others[0]
    files = sorted(masters[each].get(_MAIN_FILE, _PACKAGED_FILE) for each in others)
    raise ConfigError(
        f"It is not clear which HTCondor here is the pool's: {_UNIT} runs none, and a master runs"
        f" on {' and on '.join(files)}. Name the pool's main file in poolnet_condor_config."
    )


def _is_beside_a_stopped_one(environment: Mapping[str, str]) -> bool:
    """Whether the packaged service is meant to run, and belongs to another pool."""
    if not (find_tool("condor_config_val") and is_enabled(_UNIT)):
        return False
    pools = {
        Config(["COLLECTOR_HOST"], "MASTER", environment=each).text("COLLECTOR_HOST")
        for each in (environment, _unit_environment())
    }
    return len(pools) > 1


def _unit_environment() -> dict[str, str]:
    """What systemd would give a master at its next start."""
    shown = attempt("systemctl", "show", _UNIT, "-p", "Environment,EnvironmentFiles").stdout
    lines = re.findall(r"^Environment=(.*)", shown, re.MULTILINE)
    pairs = [word.partition("=")[::2] for line in lines for word in shlex.split(line)]
    for file in re.findall(r"^EnvironmentFiles=(.*) \(", shown, re.MULTILINE):
        with contextlib.suppress(OSError):
            pairs += re.findall(
                r"""(?m)^\s*(\w+)\s*=\s*["']?(.*?)["']?\s*$""", read_text(Path(file))
            )
    return {name: value for name, value in pairs if name}
