"""One node's HTCondor configuration, as HTCondor itself reads it, and each change to it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from lab.podman import LabError, shell

from .folder import Site
from .hosts import Host, put_files

_MAIN_FILE = "/etc/condor/condor_config"
_DUMP = "timeout 60 condor_config_val -dump -verbose 2>&1 || echo UNREADABLE"
_SETTING = re.compile(r"(?ms)^([\w.]+) (?:=|@=).*?^ # at: ([^,\n]*)[^\n]*\n # expanded: ([^\n]*)")
_BAD_LINE = re.compile(r"Configuration Error Line (\d+) while reading config source (.*)")
_NO_SOURCE = re.compile(r"Can't read config source (.*)|Line 0 while reading config source (.*)\|")
_MOST_MISSING = 50


class Replaced(NamedTuple):
    name: str
    before: str
    after: str
    why: str


class Config:
    def __init__(self, host: Host, site: Site) -> None:
        self.host = host
        self.replaced: list[Replaced] = []
        self._values: dict[str, str] = {}
        self._read()
        self._packaged = self._values
        if host.group in site.whole_copies:
            shell(host.name, "rm /etc/condor/config.d/*")
        put_files(host.name, "/etc/condor", site.configs[host.group])
        for _missing in range(_MOST_MISSING):
            if not (error := self._read()):
                return
            self._do_without_missing_file(error)
        raise LabError(f"{host.group}: more than {_MOST_MISSING} included files are missing.")

    def __getitem__(self, name: str) -> str:
        """With its macros expanded."""
        return self._values.get(name.upper(), "")

    def packaged(self, name: str) -> str:
        """What it is without the site's files."""
        return self._packaged.get(name.upper(), "")

    def names(self, pattern: str) -> Iterator[str]:
        """Those that match, with or without a daemon's name and a dot before them."""
        return (name for name in list(self._values) if re.fullmatch(rf"(.+\.)?({pattern})", name))

    def is_the_sites(self, name: str) -> bool:
        return self._files[name].startswith("/") and self[name] != self.packaged(name)

    def replace(self, name: str, value: str, why: str) -> None:
        """In the file that sets it, so that our own files come before or after it as on site."""
        if self[name] == value:
            return
        self.replaced.append(Replaced(name, self[name], value, why))
        file = self._files.get(name, "")
        file = file if file and self.has(file) else _MAIN_FILE
        shell(self.host.name, f"cat >> {shlex.quote(file)}", stdin=f"\n\n{name} = {value}\n")
        if error := self._read():
            raise LabError(f"{self.host.group}: HTCondor cannot read {name} as replaced: {error}")

    def has(self, path: str) -> bool:
        return bool(shell(self.host.name, f"ls -d -- {shlex.quote(path)}", check=False))

    def _read(self) -> str:
        """Returns HTCondor's complaint, if it has one."""
        dump = shell(self.host.name, _DUMP)
        if dump.endswith("UNREADABLE"):
            return dump.removesuffix("UNREADABLE").strip() or "It took over a minute."
        found = _SETTING.findall(f"{dump} ")
        self._files = {name.upper(): file for name, file, _value in found}
        self._values = {name.upper(): value.strip() for name, _file, value in found}
        return ""

    def _do_without_missing_file(self, error: str) -> None:
        why, node = (
            "The folder lacks that file or program. Its settings are not rehearsed.",
            self.host.name,
        )
        if found := _NO_SOURCE.search(error):
            path = shlex.quote(found[1] or found[2].split()[0])
            shell(node, f"echo '#!/bin/sh' | install -D -m 755 /dev/stdin {path}")
            self.replaced.append(Replaced(f"The file {path}", "", "an empty one", why))
            return
        for line, file in _BAD_LINE.findall(error):
            drop = rf"sed -i '{line}s/^\s*@\?include\b/# &/Iw /dev/stdout' {shlex.quote(file)}"
            if "No such file" in error and shell(node, drop, check=False):
                self.replaced.append(Replaced(f"The include in {file}, line {line}", "", "", why))
                return
        raise LabError(
            f"{self.host.group}: HTCondor cannot read the configuration. {' '.join(error.split())}."
            " Mend that line, or if it is for a later HTCondor set POOLNET_LAB_HTCONDOR=25."
        )
