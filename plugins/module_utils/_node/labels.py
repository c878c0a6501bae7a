"""SELinux labels of files. Where SELinux is off, no file has or needs one."""

from __future__ import annotations

import ctypes
import errno
import functools
import os
import stat
from pathlib import Path

from .errors import NodeError

_ATTRIBUTE = "security.selinux"
_STATUS = "/sys/fs/selinux/enforce"


def label_of(path: Path) -> str:
    if not _is_on():
        return ""
    try:
        return os.getxattr(path, _ATTRIBUTE).rstrip(b"\0").decode()
    except OSError as error:
        if error.errno in {errno.ENODATA, errno.ENOTSUP}:
            return ""
        raise


def label_for(path: Path, kind: int = stat.S_IFREG) -> str:
    """The label that the policy gives this path, the site's own rules included."""
    if not _is_on():
        return ""
    library, contexts = _policy()
    label = ctypes.c_char_p()
    name = os.fsencode(path.parent.resolve() / path.name)
    if library.selabel_lookup_raw(contexts, ctypes.byref(label), name, kind):
        return ""  # The policy leaves it to the kernel.
    text = (label.value or b"").decode()
    library.freecon(label)
    return text


def set_label(file: Path | int, label: str) -> None:
    if not label:
        return
    try:
        os.setxattr(file, _ATTRIBUTE, label.encode() + b"\0")
    except OSError as error:
        if error.errno != errno.ENOTSUP:  # such as NFS, where the mount decides
            raise NodeError(f"Cannot give a file the label {label}: {error.strerror}.") from None


def is_mislabelled(path: Path) -> bool:
    """Like restorecon, this compares types alone."""
    present, wanted = label_of(path), label_for(path)
    if not present or not wanted or present.split(":")[2:3] == wanted.split(":")[2:3]:
        return False
    # Creating what exists changes nothing, and the error tells whether the mount takes labels.
    try:
        os.setxattr(path, _ATTRIBUTE, present.encode() + b"\0", os.XATTR_CREATE)
    except OSError as error:
        return error.errno != errno.ENOTSUP
    return True


def _is_on() -> bool:
    """A container sees its host's SELinux read-only or not at all, and has no say in labels."""
    return os.path.exists(_STATUS) and not os.statvfs(_STATUS).f_flag & os.ST_RDONLY


@functools.cache
def _policy() -> tuple[ctypes.CDLL, ctypes.c_void_p]:
    library = ctypes.CDLL("libselinux.so.1", use_errno=True)
    library.selabel_open.restype = ctypes.c_void_p
    contexts = library.selabel_open(0, None, 0)  # the contexts of files, with no options
    if not contexts:
        raise NodeError(
            "SELinux is on, and its policy's file contexts cannot be read"
            f" ({os.strerror(ctypes.get_errno())}). Check SELINUXTYPE in /etc/selinux/config."
        )
    return library, ctypes.c_void_p(contexts)
