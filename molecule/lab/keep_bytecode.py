"""Goes on each node, where Python would compile Ansible's payload afresh, twice, for every call.

That is a third of a module's time, and the labs share a few cores.
"""

import importlib.util
import marshal
import os
import zipimport
from typing import Any

_FOLDER = f"/dev/shm/bytecode-{os.getuid()}"  # noqa: S108
_compile = vars(zipimport)["_compile_source"]


def _kept(name: str, source: bytes) -> Any:  # noqa: ANN401
    path = f"{_FOLDER}/{importlib.util.source_hash(source + os.path.basename(name).encode()).hex()}"
    if not os.path.exists(path):
        os.makedirs(_FOLDER, exist_ok=True)
        with open(f"{path}.{os.getpid()}", "wb") as file:
            marshal.dump(_compile(name, source), file)
        os.replace(file.name, path)
    with open(path, "rb") as kept:
        return marshal.loads(kept.read())  # noqa: S302


vars(zipimport)["_compile_source"] = _kept
