"""Builds the daemon's single file, reproducibly: a shell launcher followed by a zip archive.

python -m plugins.plugin_utils._daemon_file OUTPUT
"""

from __future__ import annotations

import binascii
import hashlib
import io
import json
import re
import sys
import zipfile
from pathlib import Path
from typing import NamedTuple

COLLECTION = Path(__file__).resolve().parents[2]
_SOURCES = ("_atomic.py", "_cedar/*.py", "_condor/config.py", "_daemon/**/*.py")
_LOADER = "poolnet/_daemon/archive_loader.py"


class DaemonFile(NamedTuple):
    content: bytes
    version: str  # the collection's, and a digest of the code


def build_daemon_file(collection: Path = COLLECTION) -> DaemonFile:
    launcher, files = read_sources(collection)
    digest = hashlib.sha256(repr((launcher, sorted(files.items()))).encode()).hexdigest()
    version = f"{collection_version(collection)}+{digest[:12]}"
    return DaemonFile(pack(launcher, files, version), version)


def read_sources(collection: Path = COLLECTION) -> tuple[str, dict[str, str]]:
    """The launcher, and each Python file by its name in the archive."""
    launcher = (collection / "roles/shared_port/files/launcher.sh").read_text("utf-8")
    return launcher, python_files(collection, _SOURCES)


def python_files(collection: Path, patterns: tuple[str, ...]) -> dict[str, str]:
    sources = collection / "plugins" / "module_utils"
    files = {
        f"poolnet/{path.relative_to(sources)}": path.read_text("utf-8")
        for pattern in patterns
        for path in sources.glob(pattern)
    }
    for package in {"poolnet", *(name.rpartition("/")[0] for name in files)}:
        files[f"{package}/__init__.py"] = ""
    return files


def pack(launcher: str, files: dict[str, str], version: str) -> bytes:
    members = sorted(files.keys() - {_LOADER})
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as writer:
        main = f"{files[_LOADER]}\n\nsys.exit(run({version!r}, {members!r}))\n"
        writer.writestr(zipfile.ZipInfo("__main__.py"), main)
        for name in members:
            writer.writestr(zipfile.ZipInfo(name), files[name])
    archive = buffer.getvalue()
    blanks = {"@VERSION@": version, "@SIZE@": len(archive), "@CRC@": binascii.crc32(archive)}
    for blank, value in blanks.items():
        launcher = launcher.replace(blank, str(value))
    content = launcher.encode() + archive
    rest = content.split(b"\n", 2)[-1]
    return content.replace(b"@DIGEST@", hashlib.sha256(rest).hexdigest().encode(), 1)


def collection_version(collection: Path) -> str:
    manifest = collection / "MANIFEST.json"
    if manifest.exists():
        return str(json.loads(manifest.read_text("utf-8"))["collection_info"]["version"])
    galaxy = (collection / "galaxy.yml").read_text("utf-8")
    return str(re.findall(r"^version: (\S+)", galaxy, re.MULTILINE)[0])


if __name__ == "__main__":
    output = Path(sys.argv[1])
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(build_daemon_file().content)
    output.chmod(0o755)
