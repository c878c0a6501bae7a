"""Builds the daemon's single file, reproducibly: a shell launcher followed by a zip archive.

python -m plugins.plugin_utils._daemon_file OUTPUT
"""

from __future__ import annotations

import hashlib
import io
import json
import re
import sys
import zipfile
from pathlib import Path
from typing import NamedTuple

_COLLECTION = Path(__file__).resolve().parents[2]
_SOURCES = ("_cedar/*.py", "_condor/config.py", "_daemon/**/*.py")
_MAIN = """\
import sys

if sys.version_info < (3, 9):
    sys.stderr.write("Python %d.%d is older than 3.9\\n" % sys.version_info[:2])
    sys.exit(3)

from poolnet._daemon.cli import main

sys.exit(main({version!r}))
"""


class DaemonFile(NamedTuple):
    content: bytes
    version: str  # the collection's, and a digest of the code


def build_daemon_file(collection: Path = _COLLECTION) -> DaemonFile:
    sources = collection / "plugins" / "module_utils"
    files = {
        f"poolnet/{path.relative_to(sources)}": path.read_text("utf-8")
        for pattern in _SOURCES
        for path in sources.glob(pattern)
    }
    for package in {"poolnet", *(name.rpartition("/")[0] for name in files)}:
        files[f"{package}/__init__.py"] = ""
    launcher = (collection / "roles/shared_port/files/launcher.sh").read_text("utf-8")
    digest = hashlib.sha256(repr((launcher, _MAIN, sorted(files.items()))).encode()).hexdigest()
    version = f"{_collection_version(collection)}+{digest[:12]}"
    files["__main__.py"] = _MAIN.format(version=version)
    buffer = io.BytesIO()
    buffer.write(launcher.replace("@VERSION@", version).encode())
    with zipfile.ZipFile(buffer, "a") as archive:
        for name, text in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), text)
    return DaemonFile(buffer.getvalue(), version)


def _collection_version(collection: Path) -> str:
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
