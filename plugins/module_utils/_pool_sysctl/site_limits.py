"""The limits that each of HTCondor's daemons has from the site's own settings."""

from __future__ import annotations

from collections.abc import Mapping

from .._condor.config import Config
from .._condor.dropin import Value, by_reader
from .._condor.layout import daemons_here
from .._condor.settings_file import SettingsFile
from .plan import CONDOR_DEFAULTS

_FOR_ANY_DAEMON = "MAX_FILE_DESCRIPTORS"  # which holds where a daemon's own is 0


def sites_limits(file: SettingsFile, config: Config | None) -> dict[str, int]:
    limits = dict(CONDOR_DEFAULTS)
    readers = by_reader(dict.fromkeys(limits, ""), ["MASTER"]) if config else {}
    for reader, names in readers.items():
        site = file.sites_view([*names, _FOR_ANY_DAEMON], reader)
        for name in names:
            limits[name] = site.integer(name, limits[name])
            if file.owns(site.source(name)):  # A file from before 0.3.0 hides the site's value.
                limits[name] = 0
            elif name.endswith(_FOR_ANY_DAEMON) and limits[name] <= 0:
                limits[name] = site.integer(_FOR_ANY_DAEMON, 0)
    return limits


def kept_by_one_daemon(
    settings: Mapping[str, Value], file: SettingsFile, config: Config
) -> list[str]:
    """A daemon's own form of a setting outranks ours, and is the site's choice."""
    found = []
    for daemon in daemons_here(config) if settings else ():
        site = file.sites_raw_view(daemon)
        found += [
            f"{site.key_of(name)} ({site.get(name).source})"
            for name in settings
            if name in CONDOR_DEFAULTS and site.key_of(name) != name
        ]
    return found
