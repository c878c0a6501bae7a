"""Makes `NAME = $(NAME) more` add to what is in force, wherever HTCondor takes that from.

An ALLOW_ or DENY_ list that is not set falls back to another level's, and a daemon's own form of
it comes first. So that line alone would replace the list in force, or never be read.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from .._condor.config import Config
from .._condor.layout import daemons_here
from .._condor.raw_settings import RawSettings
from .._condor.settings_file import SettingsFile
from .._node.errors import NodeError

_LEVELS = "ADVERTISE_[A-Z]+|ADMINISTRATOR|CLIENT|CONFIG|DAEMON|DEFAULT|NEGOTIATOR|READ|WRITE"
_ACCESS_LIST = re.compile(rf"(ALLOW_|DENY_)({_LEVELS})(?:_([A-Z_]+))?()")
_METHODS = re.compile(rf"(SEC_)({_LEVELS})()(_[A-Z_]+_METHODS)")
_EXPRESSIONS = ("COLLECTOR_REQUIREMENTS", "NEGOTIATOR_SLOT_CONSTRAINT")
_LEGACY = "LEGACY_ALLOW_SEMANTICS"


def with_fallbacks(
    settings: Mapping[str, str], file: SettingsFile, config: Config | None
) -> dict[str, str]:
    lines: dict[str, str] = {}
    for name, value in settings.items():
        found = _ACCESS_LIST.fullmatch(name) or _METHODS.fullmatch(name)
        if name in _EXPRESSIONS:
            lines[name] = _built_on(value, name, f"$({name}:true)")
        elif not found or f"$({name})" not in value.upper():
            lines[name] = value
        elif config is None:
            raise NodeError(
                f"poolnet_condor_settings: what {name} adds to cannot be known until HTCondor is"
                " installed here. Install it first, or give the whole list."
            )
        else:
            lines = _additions(found, value, file, config) | lines
    return lines


def _additions(
    name: re.Match[str], value: str, file: SettingsFile, config: Config
) -> dict[str, str]:
    start, level, daemon, end = name.groups("")
    is_legacy = file.sites_view([_LEGACY], "MASTER").boolean(_LEGACY, default=False)
    general = [f"{start}{each}{end}" for each in _levels(level, is_legacy=is_legacy)]
    lines: dict[str, str] = {}
    # No file has settings for the first, so it stands for any daemon that has none of its own.
    for reader in [daemon] if daemon else ["ANY", *daemons_here(config)]:
        site = file.sites_raw_view(reader)
        order = [form for each in general for form in (f"{each}_{reader}", each) if not end]
        base = _first_set(order or general, site)
        if end and not base:
            raise NodeError(
                f"poolnet_condor_settings: $({name[0]}) is empty here, so HTCondor's own methods"
                " would be lost. Give the whole list."
            )
        target = name[0]
        if not daemon and base.endswith(f"_{reader}"):
            target = f"{name[0]}_{reader}"
        key = site.key_of(target)
        # The target comes first, in case the site sets it later.
        macro = f"$({target})" if base in {target, ""} else f"$({target}:$({base}))"
        line = _built_on(value, name[0], macro)
        if lines.setdefault(key, line) != line:
            lines[f"{reader}.{target}"] = line
    # A daemon's own line must not take up the one for all.
    return dict(sorted(lines.items(), key=lambda pair: "." not in pair[0]))


def _levels(level: str, *, is_legacy: bool) -> list[str]:
    levels = [level, *["DAEMON"] * level.startswith("ADVERTISE_")]
    return [*levels, *["WRITE"] * (is_legacy and "DAEMON" in levels), "DEFAULT"]


def _first_set(names: list[str], site: RawSettings) -> str:
    return next((name for name in names if site.get(name).value), "")


def _built_on(value: str, name: str, macro: str) -> str:
    return re.sub(re.escape(f"$({name})"), lambda _found: macro, value, flags=re.IGNORECASE)
