"""Frees outbound connections from the site's port range, and keeps it for those that come in."""

from __future__ import annotations

from .._condor.dropin import Value
from .._condor.port_range import RANGE_SETTINGS, outbound_range
from .._condor.settings_file import SettingsFile

# A daemon's own prefix wins over any file's plain setting, wherever the site has put that.
_SUBSYSTEMS = (
    *("MASTER", "SHARED_PORT", "COLLECTOR", "NEGOTIATOR", "HAD", "REPLICATION", "DEFRAG"),
    *("SCHEDD", "SHADOW", "DAGMAN", "GRIDMANAGER", "CREDD", "STARTD", "STARTER", "SUBMIT", "TOOL"),
)
_INBOUND = {"IN_LOWPORT": "LOWPORT", "IN_HIGHPORT": "HIGHPORT"}


def plan_freedom(file: SettingsFile) -> dict[str, Value]:
    plan: dict[str, Value] = {}
    for subsystem in _SUBSYSTEMS:
        site = file.sites_view((*RANGE_SETTINGS, *_INBOUND), subsystem)
        if not (found := outbound_range(site)):
            continue
        values = {name: 0 for name in RANGE_SETTINGS if site.text(name)}
        if not any(site.integer(name, 0) for name in _INBOUND):
            values |= {new: site.integer(old, 0) for new, old in _INBOUND.items() if old in values}
        reason = f"pool_sysctl_free_outbound_ports: calls are not bound to {found[1]}"
        plan |= {f"{subsystem}.{name}": Value(str(each), reason) for name, each in values.items()}
    return plan
