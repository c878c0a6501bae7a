"""Reads the folder that a site gives, before anything is started."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lab.podman import LabError

KINDS = ("central_manager", "submit", "worker")
VARIABLES = "group_vars"
MOST_FILES, MOST_MEGABYTES = 2000, 10
_SECRET_FOLDERS = {"passwords.d", "tokens.d"}
_ONLY_IN_ETC_CONDOR = {"condor_config", "condor_config.local", "config.d"}
_LAYOUT = f"It needs the folders {', '.join(KINDS)}, and may have {VARIABLES}."


class File(NamedTuple):
    content: bytes
    is_program: bool


Files = dict[Path, File]


class Site(NamedTuple):
    configs: dict[str, Files]  # by the kind of node, with their paths under /etc/condor
    whole_copies: set[str]  # the kinds whose files take the place of the package's config.d
    variables: Files
    left_out: list[str]


def read_site(folder: Path) -> Site:
    if not folder.is_dir():
        raise LabError(f"SITE={folder} is not a folder. {_LAYOUT}")
    site = Site({}, set(), {}, [])
    parts = _parts_of(folder, site.left_out)
    for kind in KINDS:
        files = dict(_files_in(parts[kind], folder, site.left_out)) if kind in parts else {}
        if not files:
            raise LabError(f"{folder} has no HTCondor configuration in {kind}. {_LAYOUT}")
        tops = {path.parts[0] for path in files}
        if tops.isdisjoint(_ONLY_IN_ETC_CONDOR):
            files = {"config.d" / path: file for path, file in files.items()}
        elif "config.d" in tops:
            site.whole_copies.add(kind)
        site.configs[kind] = files
    if VARIABLES in parts:
        site.variables.update(_files_in(parts[VARIABLES], folder, site.left_out))
    return site


def _parts_of(folder: Path, left_out: list[str]) -> dict[str, Path]:
    parts: dict[str, Path] = {}
    for entry in sorted(folder.iterdir()):
        name = re.sub(r"[\s-]+", "_", entry.name.strip().lower())
        if name in parts:
            raise LabError(f"{parts[name]} and {entry} both stand for {name}. Remove one.")
        if name in (*KINDS, VARIABLES) and entry.is_dir():
            parts[name] = entry
        elif not name.startswith("."):
            left_out.append(f"{entry.name}: it is none of {', '.join(KINDS)} and {VARIABLES}.")
    return parts


def _files_in(part: Path, top: Path, left_out: list[str]) -> Iterator[tuple[Path, File]]:
    count = size = 0
    for here, folders, names in os.walk(part, followlinks=True):
        for name in sorted(_SECRET_FOLDERS.intersection(folders)):
            left_out.append(f"{Path(here, name).relative_to(top)}: the lab makes keys of its own.")
        folders[:] = sorted(set(folders) - _SECRET_FOLDERS - {".git"})
        count += len(folders) + len(names)
        for path in (Path(here, name) for name in sorted(names)):
            size += path.stat().st_size if path.is_file() else 0
            if count > MOST_FILES or size > MOST_MEGABYTES * 10**6:
                raise LabError(
                    f"{part} has more than {MOST_FILES:,} files or {MOST_MEGABYTES} MB. Leave"
                    " only configuration in it."
                )
            if not path.is_file():
                left_out.append(f"{path.relative_to(top)}: it is no file, or a link to none.")
            elif b"PRIVATE KEY-----" in (content := path.read_bytes()):
                left_out.append(f"{path.relative_to(top)}: it holds a private key.")
            else:
                yield path.relative_to(part), File(content, os.access(path, os.X_OK))
