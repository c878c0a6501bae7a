"""Replaces or removes a file in one step. Root never does so through another account's link."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Callable, Iterator

_FOLDER = os.O_DIRECTORY | getattr(os, "O_PATH", os.O_RDONLY)  # A controller may run macOS.
_MOST_LINKS = 40


def replace_file(
    path: str | os.PathLike[str],
    content: bytes,
    mode: int = 0o644,
    *,
    prepare: Callable[[int, str], None] | None = None,
    writer: str = "poolnet",
) -> None:
    """`prepare` gets the new file's descriptor and path before the file takes its name.

    Processes that write one file at the same time must each name a `writer` of their own.
    """
    parent, name = os.path.split(path)
    # The leading dot keeps HTCondor and sysctl from reading it half written.
    temporary = f".{name}.{writer}"
    with _opened(parent) as folder:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary, dir_fd=folder)
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fchmod(descriptor, mode)
                if prepare:
                    prepare(descriptor, os.path.join(parent, temporary))
            os.replace(temporary, name, src_dir_fd=folder, dst_dir_fd=folder)
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(temporary, dir_fd=folder)
            raise


def remove_file(path: str | os.PathLike[str]) -> None:
    parent, name = os.path.split(path)
    with contextlib.suppress(FileNotFoundError), _opened(parent) as folder:
        os.unlink(name, dir_fd=folder)


def make_folder(path: str | os.PathLike[str], mode: int) -> None:
    parent, name = os.path.split(path)
    with _opened(parent) as folder:
        os.mkdir(name, mode, dir_fd=folder)
        made = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
        try:
            os.fchmod(made, mode)
        finally:
            os.close(made)


def require_safe_link(name: str, link: os.stat_result, target: os.stat_result) -> None:
    """An account may point root at what is its own, since it could write there itself."""
    if os.geteuid() == 0 and link.st_uid not in {0, target.st_uid}:
        raise PermissionError(
            errno.EACCES,
            f"{name} is a link that user {link.st_uid} made to what is not theirs, so root does"
            " not follow it. If the link is meant, give it to root with `chown -h root`",
        )


@contextlib.contextmanager
def _opened(folder: str) -> Iterator[int]:
    with contextlib.ExitStack() as descriptors:
        yield _walk(folder, None, descriptors, _MOST_LINKS)


def _walk(path: str, start: int | None, descriptors: contextlib.ExitStack, links_left: int) -> int:
    """Open one folder after another, so that none can be swapped for a link once it is checked."""

    def enter(name: str, parent: int | None) -> int:
        descriptor = os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=parent)
        descriptors.callback(os.close, descriptor)
        return descriptor

    if not links_left:
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
    folder = enter("/" if os.path.isabs(path) else ".", start)
    for name in filter(None, path.split("/")):
        entry = os.lstat(name, dir_fd=folder)
        if stat.S_ISLNK(entry.st_mode):
            folder = _walk(os.readlink(name, dir_fd=folder), folder, descriptors, links_left - 1)
            require_safe_link(f"In {path}, {name}", entry, os.fstat(folder))
        else:
            folder = enter(name, folder)
    return folder
