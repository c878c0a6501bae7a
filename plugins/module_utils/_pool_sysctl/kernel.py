"""The kernel's keys, and the files that set them at boot."""

from __future__ import annotations

import fnmatch
import os
import re
from pathlib import Path
from typing import NamedTuple

from .._node.changes import read_text

# Not 99-htcondor.conf, which HTCondor's own script empties at each start.
FILE_NAME = "90-poolnet.conf"
# A name in an earlier folder hides the same name in a later one.
_FOLDERS = ("etc", "run", "usr/local/lib", "usr/lib", "lib")
_ASSIGNMENT = re.compile(r"^[ \t]*-?([^#;\s=]+)[ \t]*=(.*)$", re.MULTILINE)


class Assignment(NamedTuple):
    value: str
    file: Path
    after_ours: bool


def normal(value: object) -> str:
    return " ".join(str(value).split())


class Kernel:
    def __init__(self, root: Path = Path("/")) -> None:
        self._root = root
        self.file = root / "etc/sysctl.d" / FILE_NAME

    def path(self, key: str) -> Path:
        return self._root / "proc/sys" / key.replace(".", "/")

    def read(self, key: str) -> str | None:
        path = self.path(key)
        return normal(read_text(path)) if path.is_file() else None

    def can_write(self, key: str) -> bool:
        # Root passes access() for any mode, except on a read-only mount.
        path = self.path(key)
        return path.is_file() and bool(path.stat().st_mode & 0o200) and os.access(path, os.W_OK)

    def write(self, key: str, value: str) -> str:
        """Set a key and read it back. Return what went wrong, or nothing."""
        try:
            self.path(key).write_text(f"{value}\n", "ascii")
        except OSError as error:
            return f"the kernel refused {value}: {error.strerror}"
        found = self.read(key)
        return "" if found == value else f"it reads back as {found}, not {value}"

    def assignments(self, key: str) -> list[Assignment]:
        """What other files set the key to at boot, in order."""
        return [
            Assignment(normal(value), file, after_ours)
            for file, after_ours in self._boot_files()
            for pattern, value in _ASSIGNMENT.findall(read_text(file))
            if fnmatch.fnmatchcase(key, pattern.replace("/", "."))
        ]

    def _boot_files(self) -> list[tuple[Path, bool]]:
        by_name: dict[str, Path] = {}
        for folder in _FOLDERS:
            for file in (self._root / folder / "sysctl.d").glob("*.conf"):
                by_name.setdefault(file.name, file)
        by_name.pop(FILE_NAME, None)
        files = [(file, name > FILE_NAME) for name, file in sorted(by_name.items())]
        files.append((self._root / "etc/sysctl.conf", True))
        if re.search(r"^ENABLED=yes", read_text(self._root / "etc/ufw/ufw.conf"), re.MULTILINE):
            files.append((self._root / "etc/ufw/sysctl.conf", True))
        return [(file, after_ours) for file, after_ours in files if file.is_file()]
