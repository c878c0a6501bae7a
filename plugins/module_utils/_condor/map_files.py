"""The map files that a daemon's settings name. It reads them again at each reconfig."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from .._node.changes import read_text, stat_of_file
from .config import Config
from .raw_settings import RawSettings

_FOR_LOGINS = ("CERTIFICATE_MAPFILE", "KERBEROS_MAP_FILE")
_FOR_THE_SCHEDD = ("PROTECTED_URL_TRANSFER_MAPFILE",)
_INCLUDE = re.compile(r'^\s*@include\s+"?([^"\n]*[^"\s])', re.MULTILINE)


def map_files(files: RawSettings) -> Iterator[tuple[str, Path]]:
    """Each with its setting. A folder that a map includes is among them."""
    names = [*_FOR_LOGINS, *(_FOR_THE_SCHEDD if files.subsystem == "SCHEDD" else ())]
    lists = [f"{each.removesuffix('.')}_CLASSAD_USER_MAP_NAMES" for each in files.prefixes]
    own_maps = [name for name, _ in files.in_force() if name.startswith("CLASSAD_USER_MAPFILE_")]
    if not (own_maps or any(files.get(name).value for name in names)):
        return
    config = Config([*names, *lists, *own_maps], files.subsystem)
    names += [f"CLASSAD_USER_MAPFILE_{each.upper()}" for key in lists for each in config.words(key)]
    for name in filter(config.text, names):
        yield from ((name, path) for path in _with_includes(Path(config.text(name))))


def _with_includes(first: Path) -> list[Path]:
    """HTCondor follows the first file's includes, and no others."""
    paths = [first]
    for name in _INCLUDE.findall(read_text(first) if stat_of_file(first) else ""):
        included = first.parent / name
        paths += [included, *sorted(included.glob("[!.]*"))]
    return paths
