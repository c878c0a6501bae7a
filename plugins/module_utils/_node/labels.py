"""SELinux labels of files, through the running module. Where SELinux is off, no file has one."""

from __future__ import annotations

import stat
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ansible.module_utils.basic import AnsibleModule

_module: AnsibleModule | None = None


def label_files_with(module: AnsibleModule) -> None:
    global _module  # noqa: PLW0603 - one module runs in a process
    _module = module if module.selinux_enabled() else None


def label_of(path: Path) -> str:
    return _joined(_module.selinux_context(str(path))) if _module else ""


def label_for(path: Path, kind: int = stat.S_IFREG) -> str:
    """The label that the policy gives this path, the site's own rules included."""
    if _module is None:
        return ""
    return _joined(_module.selinux_default_context(str(path.parent.resolve() / path.name), kind))


def set_label(path: Path, label: str) -> None:
    if _module and label:
        _module.set_context_if_different(str(path), label.split(":", 3), changed=False)


def is_mislabelled(path: Path) -> bool:
    """Like restorecon, this compares types alone. On NFS and the like, the mount decides."""
    wanted = label_for(path)
    if not _module or not wanted or _module.is_special_selinux_path(str(path))[0]:
        return False
    return label_of(path).split(":")[2:3] != wanted.split(":")[2:3]


def _joined(parts: list[str | None]) -> str:
    return ":".join(filter(None, parts))
