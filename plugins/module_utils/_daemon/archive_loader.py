"""Loads the daemon's code from its single file, where this is `__main__.py`."""

from __future__ import annotations

import importlib
import os
import sys
import zipimport
from importlib.machinery import ModuleSpec
from types import ModuleType

_RETRY = "POOLNET_SHARED_PORT_RETRY"  # see launcher.sh


class _Importer:
    """zipimport compiles each module twice, and reads late from a file that may be replaced."""

    def __init__(self, archive: str, members: list[str]) -> None:
        read = zipimport.zipimporter(archive).get_data
        self._unloaded = {
            member.removesuffix(".py").removesuffix("/__init__").replace("/", "."): (
                f"{archive}/{member}",
                read(member),
            )
            for member in members
        }

    def find_spec(self, name: str, _path: object, _target: object = None) -> ModuleSpec | None:
        if name not in self._unloaded:
            return None
        is_package = self._unloaded[name][0].endswith("/__init__.py")
        # importlib.abc.Loader is slow to import, and only its two methods are needed.
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        """Have Python make an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        path, source = self._unloaded.pop(module.__name__)
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))  # noqa: S102


def run(version: str, members: list[str]) -> int:
    program = sys.argv[0]
    is_retry = os.environ.pop(_RETRY, "")
    try:
        sys.path.remove(os.path.dirname(__file__))
        sys.meta_path.insert(0, _Importer(program, members))
        cli = importlib.import_module("poolnet._daemon.cli")
    except Exception:
        if is_retry:
            raise
        os.execve("/bin/sh", ["sh", *sys.argv], {**os.environ, _RETRY: "1"})  # noqa: S606
    return int(cli.main(version))
