"""Makes a module's changes and records them. In check mode it only records them."""

from __future__ import annotations

import contextlib
import hashlib
import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypedDict

from .._atomic import make_folder, remove_file, replace_file, require_safe_link
from .labels import is_mislabelled, label_for, label_of, set_label

HEADER = "# Managed by the Ansible collection poolnet.htcondor. Its next run undoes any edit.\n"
RUN_FOLDER = Path("/run/poolnet")
_MAX_DIFF = 100_000

# The first three take texts of any length, "set" two short values, and the others may take none.
Verb = Literal["create", "update", "remove", "set", "enable", "restart"]


class Change(TypedDict):
    """Both the diff and the summary come from this."""

    verb: Verb
    subject: str
    before: str
    after: str


def read_bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_text(path: Path) -> str:
    return (read_bytes(path) or b"").decode(errors="surrogateescape")


def stat_of(path: Path) -> os.stat_result | None:
    """In one step: a file that was there a moment ago may have gone."""
    try:
        return path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None


def stat_of_file(path: Path) -> os.stat_result | None:
    """None too for a folder or a device, such as a log that goes to /dev/null."""
    status = stat_of(path)
    return status if status and stat.S_ISREG(status.st_mode) else None


def store(
    path: Path, content: str | bytes | None, mode: int = 0o644, *, labelled_as: Path | None = None
) -> None:
    """Replace a file in one step, or with None remove it."""
    if content is None:
        remove_file(path)
        if path.parent.name == "poolnet":
            with contextlib.suppress(OSError):
                path.parent.rmdir()
        return
    for folder in reversed(path.parents):
        if not folder.exists():
            label = label_for(folder, stat.S_IFDIR)
            make_folder(folder, 0o755)
            set_label(folder, label)
    _replace(path, content, mode, label_for(labelled_as or path))


def _replace(
    path: Path, content: str | bytes, mode: int, label: str, owner: tuple[int, int] = (-1, -1)
) -> None:
    def prepare(descriptor: int, temporary: str) -> None:
        os.fchown(descriptor, *owner)
        set_label(Path(temporary), label)  # A rename keeps the label, so set the final one now.
        os.fsync(descriptor)

    replace_file(path, _as_bytes(content), mode, prepare=prepare)


def _content_to_replace(path: Path) -> bytes | None:
    """None too for a pipe or a link that another account left: neither is ours to show or copy."""
    target = stat_of_file(path)
    if target is None:
        return None
    try:
        require_safe_link(str(path), path.lstat(), target)
    except (PermissionError, FileNotFoundError):
        return None
    return read_bytes(path)


class Changes:
    def __init__(self, *, check_mode: bool, is_survey: bool = False) -> None:
        self.check_mode = check_mode or is_survey
        self.is_real_run = not check_mode  # also while it only asks what it would change
        self.made: list[Change] = []
        self.notes: list[str] = []  # what the administrator should read
        self.has_chores = False  # work for a real run that is no change to tell of
        self.undoing: list[Callable[[], object]] = []
        self.before_next: Callable[[], None] | None = None  # called once

    def undo(self) -> None:
        """Last change first. One step that fails does not keep the others from being taken."""
        with contextlib.ExitStack() as steps:
            for step in self.undoing:
                steps.callback(step)
            self.undoing.clear()

    def keep_for_undoing(self, path: Path) -> None:
        before = _content_to_replace(path)
        mode = 0 if before is None else stat.S_IMODE(path.stat().st_mode)
        self.undoing.append(lambda: store(path, before, mode))

    def record(self, verb: Verb, subject: str, before: str = "", after: str = "") -> None:
        first, self.before_next = self.before_next, None
        if first:
            first()
        self.made.append(Change(verb=verb, subject=subject, before=before, after=after))

    def record_text(self, subject: str, before: str | None, after: str | None) -> None:
        """Record a change to a text, such as a file or a list of rules. None is its absence."""
        verb: Verb = "remove" if after is None else "create" if before is None else "update"
        self.record(verb, subject, before or "", after or "")

    def plan_file(self, path: Path, content: str | bytes | None, mode: int = 0o644) -> bool:
        """Record what storing this would change, and return whether that is anything."""
        before = _content_to_replace(path)
        after = None if content is None else _as_bytes(content)
        if before != after:
            self.record_text(str(path), _shown(before), _shown(after))
            return True
        if before is None:
            return False
        if (old_mode := stat.S_IMODE(path.stat().st_mode)) != mode:
            self.record("set", f"the mode of {path}", f"{old_mode:o}", f"{mode:o}")
            return True
        if is_mislabelled(path):
            self.record("set", f"the label of {path}", label_of(path), label_for(path))
            return True
        return False

    def write(self, path: Path, content: str | bytes | None, mode: int = 0o644) -> bool:
        differs = self.plan_file(path, content, mode)
        if differs and not self.check_mode:
            self.keep_for_undoing(path)
            store(path, content, mode)
        return differs

    def remove(self, path: Path) -> bool:
        """Delete a file that we wrote with HEADER. One without it is the site's, and stays."""
        if path.exists() and HEADER not in read_text(path):
            self.notes.append(f"{path} was left in place, as it lacks the header that we write.")
            return False
        return self.write(path, None)

    def edit(self, path: Path, text: str) -> None:
        """Change the text of a file that is the site's, and keep all else about it."""
        before = read_text(path)
        if before == text:
            return
        self.record_text(str(path), _shown(_as_bytes(before)), _shown(_as_bytes(text)))
        if not self.check_mode:
            old = path.stat()
            require_safe_link(str(path), path.lstat(), old)
            owner = (old.st_uid, old.st_gid)
            _replace(
                path.resolve(), text, stat.S_IMODE(old.st_mode), label_of(path.resolve()), owner
            )


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="surrogateescape") if isinstance(content, str) else content


def _shown(content: bytes | None) -> str | None:
    if content is None:
        return None
    if b"\0" in content or len(content) > _MAX_DIFF:
        return f"{len(content)} bytes, SHA-256 {hashlib.sha256(content).hexdigest()}\n"
    return content.decode(errors="replace")
