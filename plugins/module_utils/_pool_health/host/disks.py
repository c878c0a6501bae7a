"""Whether the folders in which HTCondor writes have any room."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping

from ..._condor.config import Config

FOLDER_SETTINGS = ("LOG", "SPOOL", "EXECUTE")
_LEAST_ROOM = 1 << 20


def folders_of(config: Config) -> dict[str, str]:
    return {setting: path for setting in FOLDER_SETTINGS if (path := config.text(setting))}


def full_folders(folders: Mapping[str, str]) -> dict[str, str]:
    return {setting: path for setting, path in folders.items() if _is_full(path)}


def _is_full(path: str) -> bool:
    """Some file systems report no size, or no count of inodes."""
    with contextlib.suppress(OSError):
        disk = os.statvfs(path)
        has_no_room = disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < _LEAST_ROOM
        return has_no_room or (disk.f_files > 0 and disk.f_favail == 0)
    return False
