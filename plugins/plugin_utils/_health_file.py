"""Builds poolnet-health, reproducibly: a zip archive that Python runs.

python -m plugins.plugin_utils._health_file OUTPUT
"""

from __future__ import annotations

import io
import sys
import zipfile
from pathlib import Path

from ._daemon_file import COLLECTION, collection_version, python_files

_SOURCES = (
    *("_members.py", "_ports.py", "_text.py", "_cedar/*.py", "_condor/*.py", "_node/*.py"),
    *("_probe/*.py", "_daemon/status.py", "_daemon/shared/*.py", "_pool_health/**/*.py"),
    *("_pool_firewall/**/*.py", "_pool_sysctl/*.py", "_pool_watch/*.py", "_shared_port/*.py"),
    *("_pool_collector/*.py", "_harm/*.py", "_reconfigure.py", "_atomic.py", "_matching.py"),
    "_pool_health/render/assets/page.*",
)
# An old Python must get as far as the message.
_MAIN = """\
import sys
if sys.version_info < (3, 9):
    print("UNKNOWN: this needs Python 3.9 or later. Run it as: python3.9 " + sys.argv[0])
    sys.exit(3)
from poolnet._pool_health.command.main import main
sys.exit(main({!r}))
"""


def build_health_archive(collection: Path = COLLECTION) -> bytes:
    files = python_files(collection, _SOURCES)
    files["__main__.py"] = _MAIN.format(collection_version(collection))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as writer:
        for name in sorted(files):
            # Not compressed, as zlib's output differs from one controller to another.
            writer.writestr(zipfile.ZipInfo(name), files[name])
    return buffer.getvalue()


if __name__ == "__main__":
    output = Path(sys.argv[1])
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(b"#!/usr/bin/env python3\n" + build_health_archive())
    output.chmod(0o755)
