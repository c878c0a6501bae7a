"""Keeps the values of the site's settings that are built on one that we change.

With `TRUST_DOMAIN = $(COLLECTOR_HOST)`, another COLLECTOR_HOST would be another trust domain. So a
daemon gets a copy of that line, which names a copy of the site's own COLLECTOR_HOST.
"""

from __future__ import annotations

import re
from collections.abc import Collection

from .config import Setting
from .raw_settings import RawSettings

COPY = "POOLNET_SITE_"


def copies(changed: Collection[str], site: RawSettings) -> dict[str, Setting]:
    """By key, for the daemon that reads `site`, and for which we set the `changed` names."""
    prefix = site.prefixes[0]
    names = "|".join(map(re.escape, changed))
    macro = re.compile(
        rf"(?<!\$)(\$(?!ENV\()\w*\()(?:{re.escape(prefix)})?({names})(?=[):,])", re.IGNORECASE
    )
    found: dict[str, Setting] = {}

    def copy(key: str, setting: Setting) -> None:
        found[key] = setting._replace(value=macro.sub(rf"\1{COPY}\2", setting.value))
        for _opening, name in macro.findall(setting.value):
            if (its_key := f"{prefix}{COPY}{name.upper()}") not in found:
                copy(its_key, site.get(name.upper()))

    for name, setting in site.in_force():
        if name not in changed and macro.search(setting.value):
            copy(f"{prefix}{name}", setting)
    return found


def is_copy(key: str, value: str) -> bool:
    return COPY in key or COPY in value


def is_copy_of(copied: str, original: str, reader: str) -> bool:
    plain = (each.replace(COPY, "").replace(f"({reader}.", "(") for each in (copied, original))
    return len(set(plain)) == 1
