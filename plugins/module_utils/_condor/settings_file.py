"""A drop-in that overrides the site's settings, and can still show them as they are without it."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Mapping
from itertools import groupby

from .._node.changes import HEADER, Changes, read_text
from .config import Config, Setting
from .dependents import COPY, copies, is_copy, is_copy_of
from .dropin import DropIn, Value, by_reader
from .layout import daemons_here
from .master import find_master
from .our_files import assignments, file_of
from .raw_settings import RawSettings
from .waiting_edits import Edit, refuse, unread_files

ADDED = "added"  # the file of poolnet_condor_settings
ADMISSION = "admission"  # the gate's file, which sorts before DRAIN so that a drain outranks it
COLLECTOR = "collector"
DRAIN = "drain"  # the file that keeps new jobs off a worker
_MEANT_TO_SPREAD = {"DAEMON_LIST"}  # as to DC_DAEMON_LIST
_COPIED = "your own settings, which would otherwise follow those above"


def without(*names: str) -> dict[str, str]:
    """The overrides with which HTCondor's tools pass over those files."""
    return {f"POOLNET_WITHOUT_{name.upper()}": "true" for name in names}


class SettingsFile:
    def __init__(
        self, name: str, config: Config | None, may_be_outranked: Collection[str] = ()
    ) -> None:
        self._may_be_outranked = may_be_outranked
        # What the site builds on the gate's START means the same as before, so it needs no copy.
        self._config, self._needs_copies = config, name not in {ADDED, ADMISSION}
        self._dropin = DropIn(name, config, is_the_users=name == ADDED)
        [self._switch] = without(name)
        self.path, self.owns = self._dropin.path, self._dropin.owns

    def sites_view(self, names: Iterable[str], subsystem: str) -> Config:
        return Config(names, subsystem, {self._switch: "true"})

    def sites_raw_view(self, subsystem: str) -> RawSettings:
        return RawSettings(subsystem, overrides={self._switch: "true"})

    def written(self) -> dict[str, str]:
        """Without the copies of the site's own."""
        return {k: v for k, v in assignments(read_text(self.path)).items() if not is_copy(k, v)}

    def outdated_copies(self) -> list[Edit]:
        """The site's settings that have changed since this file copied them."""
        kept = {k: v for k, v in assignments(read_text(self.path)).items() if is_copy(k, v)}
        outdated, view = {}, functools.cache(self.sites_raw_view)
        for key, value in kept.items():
            reader, _dot, name = key.replace(COPY, "").partition(".")
            now = view(reader).get(name)
            if not is_copy_of(value, now.value, reader):
                outdated[name] = Edit(name, now.source)
        return list(outdated.values())

    def require_possible(self, values: Mapping[str, Value], last_line: str = "") -> str | None:
        """Stop unless a reconfig would apply these and nothing else. Return the file's text."""
        kept = {key: Value(each.value, _COPIED) for key, each in self._copies(values).items()}
        text = self._render({**values, **kept}, last_line) if values else None
        if self._config and (text or "") != read_text(self.path) and find_master(self._config):
            # Our copies hide these from a comparison with the daemons.
            hidden = self.outdated_copies()
            refuse([each for each in hidden if unread_files([file_of(each.where)], self._config)])
        self._dropin.require_possible(text, self._expected(text))
        return text

    def bring_to(self, values: Mapping[str, Value], changes: Changes, last_line: str = "") -> bool:
        """Return whether that is a change. A reconfig is then due."""
        text = self.require_possible(values, last_line)
        differs = self._dropin.plan(text, changes)
        if differs and not changes.check_mode:
            self._dropin.write(text, self._expected(text))
        return differs

    def put_back(self, text: str) -> None:
        self._dropin.write(text or None, {})

    def _expected(self, text: str | None) -> dict[str, str]:
        return {k: v for k, v in assignments(text or "").items() if k not in self._may_be_outranked}

    def _copies(self, values: Mapping[str, Value]) -> dict[str, Setting]:
        if self._config is None or not self._needs_copies:
            return {}
        settings = {key: each.value for key, each in values.items()}
        # A daemon that this file adds has none of the site's settings to keep.
        added = {key.removesuffix("_ARGS") for key in settings if key.endswith("_ARGS")}
        found: dict[str, Setting] = {}
        for reader, own in by_reader(settings, daemons_here(self._config)).items():
            if reader not in added and (changed := own.keys() - _MEANT_TO_SPREAD):
                found |= copies(changed, self.sites_raw_view(reader))
        return found

    def _render(self, values: Mapping[str, Value], last_line: str) -> str:
        lines = [
            "# The collection sets this variable to read your own settings.",
            f"if ! $ENV(_CONDOR_{self._switch}:false)",
        ]
        for reason, names in groupby(values, lambda name: values[name].reason):
            lines += [f"# {reason}", *(f"{name} = {values[name].value}" for name in names)]
        return HEADER + "\n".join(filter(None, [*lines, last_line, "endif"])) + "\n"
