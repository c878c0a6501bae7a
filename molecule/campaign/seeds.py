"""The list of every seed that was ever run. Only a seed's first try is a score."""

from __future__ import annotations

from pathlib import Path

LIST = Path(__file__).with_name("seeds.txt")


def claim(seed: int, note: str, path: Path = LIST) -> bool:
    """Whether it is fresh. It is listed before it runs, so a try that is broken off counts too."""
    text = path.read_text()
    path.write_text(f"{text}{seed} {note}\n")
    return str(seed) not in (line.partition(" ")[0] for line in text.splitlines())
