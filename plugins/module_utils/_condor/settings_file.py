"""A drop-in that overrides the site's settings, and can still show them as they are without it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import groupby

from .._node.changes import HEADER, Changes, read_text
from .config import Config
from .dropin import DropIn, Value, assignments

COLLECTOR = "collector"
DRAIN = "drain"  # the file that keeps new jobs off a worker


class SettingsFile:
    def __init__(self, name: str, config: Config | None) -> None:
        self._dropin = DropIn(name, config)
        self._switch = f"POOLNET_WITHOUT_{name.upper()}"
        self.path = self._dropin.path

    def sites_view(self, names: Iterable[str], subsystem: str) -> Config:
        return Config(names, subsystem, {self._switch: "true"})

    def written(self) -> dict[str, str]:
        return assignments(read_text(self.path))

    def bring_to(self, values: Mapping[str, Value], changes: Changes, last_line: str = "") -> bool:
        """Return whether that is a change. A reconfig is then due."""
        text = self._render(values, last_line) if values else None
        expected = {name: each.value for name, each in values.items()}
        if (text or "") != read_text(self.path):
            self._dropin.require_not_overridden(expected, "MASTER")
        differs = changes.plan_file(self.path, text)
        if differs and not changes.check_mode:
            self._dropin.write(text, expected, "MASTER")
        return differs

    def put_back(self, text: str) -> None:
        self._dropin.write(text or None, {}, "MASTER")

    def _render(self, values: Mapping[str, Value], last_line: str) -> str:
        lines = [
            "# The collection sets this variable to read your own settings.",
            f"if ! $ENV(_CONDOR_{self._switch}:false)",
        ]
        for reason, names in groupby(values, lambda name: values[name].reason):
            lines += [f"# {reason}", *(f"{name} = {values[name].value}" for name in names)]
        return HEADER + "\n".join(filter(None, [*lines, last_line, "endif"])) + "\n"
