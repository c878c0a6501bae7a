"""Writes galaxy.yml's build_ignore, to drop the names that git does not track. --check compares.

A clone may hold a user's passwords and inventory under any name, so we must say what to keep.
galaxy.yml's `manifest` can say that, but then an install from git needs distlib, and a
MANIFEST.json beside it is refused. That leaves build_ignore, which can only say what to drop.
"""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

TOP_LEVEL = {
    "CHANGELOG.md",
    "COPYING",
    "README.md",
    "docs",
    "meta",
    "playbooks",
    "plugins",
    "roles",
}
# A link that lets a clone run without being installed.
NOT_SHIPPED = {"playbooks/collections"}
GALAXY = Path("galaxy.yml")
MARK = "# The rest is written by `make docs`: see tools/galaxy_file.py.\n"


def names_to_keep(files: list[Path]) -> dict[str, set[str]]:
    """The names that may follow each beginning of a path. A folder's name ends in a slash."""
    kept: dict[str, set[str]] = {}
    for file in files:
        names = [*(f"{folder}/" for folder in file.parts[:-1]), file.name]
        for depth, name in enumerate(names):
            if depth < 2 or names[0] not in {"roles/", "plugins/"}:
                kept.setdefault("".join(names[:depth]), set()).add(name)
            elif names[0] == "roles/":  # The roles share one list, at any depth.
                kept.setdefault("roles/*/", set()).add(name)
            elif name == file.name:  # Code goes by its extension, as it has too many names.
                kept.setdefault("plugins/*.", set()).add(file.suffix[1:])
    return kept


def all_but(names: set[str]) -> list[str]:
    """Patterns for every other name: one that ends too soon, or goes on with another letter."""
    patterns = []
    for start in sorted({name[:length] for name in names for length in range(len(name) + 1)}):
        if start.endswith("/"):
            continue
        letters = {name[len(start) :][:1] for name in names if name.startswith(start)}
        following = "".join(sorted(letters))
        if start and not {"", "/"} & letters:
            patterns.append(start)
        patterns.append(f"{start}[!{following}]*" if following else f"{start}?*")
    return patterns


def wrapped(words: str, first: str, others: str) -> str:
    return textwrap.fill(
        words, 100, initial_indent=first, subsequent_indent=others, break_on_hyphens=False
    )


def generated() -> str:
    tracked = subprocess.check_output(["git", "ls-files", *TOP_LEVEL], text=True).splitlines()
    kept = sorted(
        names_to_keep([Path(name) for name in tracked if name not in NOT_SHIPPED]).items()
    )
    listed = [
        wrapped(" ".join(sorted(names)), f"#   {start or './':14}", "#".ljust(18))
        for start, names in kept
    ]
    patterns = json.dumps([start + each for start, names in kept for each in all_but(names)])
    ignored = ["build_ignore: [", wrapped(patterns[1:-1], "  ", "  "), "]"]
    return "\n".join(["# Only these are shipped:", *listed, *ignored, ""])


def main() -> None:
    present = GALAXY.read_text()
    wanted = present.partition(MARK)[0] + MARK + generated()
    if "--check" not in sys.argv:
        GALAXY.write_text(wanted)
    elif present != wanted:
        sys.exit("galaxy.yml does not list the files that git tracks. Run make docs.")


if __name__ == "__main__":
    main()
