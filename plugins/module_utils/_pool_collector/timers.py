"""How often a node's daemons report, checked against how long a collector keeps their ads."""

from __future__ import annotations

from .._condor.config import Config
from .._condor.dropin import Value
from .._condor.layout import daemon_list
from .._condor.settings_file import SettingsFile
from .._node.errors import NodeError

USUAL_INTERVAL, USUAL_LIFETIME = 300, 900
_INTERVALS = {
    "MASTER": "MASTER_UPDATE_INTERVAL",
    "STARTD": "UPDATE_INTERVAL",
    "SCHEDD": "SCHEDD_INTERVAL",
    "NEGOTIATOR": "NEGOTIATOR_UPDATE_INTERVAL",
}
_ONLY_SHORTENED = {"SCHEDD", "NEGOTIATOR"}  # Few of them report, and the schedd's times its work.


def startd_interval() -> int:
    name = _INTERVALS["STARTD"]
    return Config([name], "STARTD").integer(name, USUAL_INTERVAL)


def plan_intervals(
    wanted: int | None, lifetime: int | None, config: Config, file: SettingsFile
) -> dict[str, Value]:
    plan = {}
    for daemon, name in _INTERVALS.items():
        if not (wanted or lifetime) or daemon not in {"MASTER", *daemon_list(config)}:
            continue
        site = file.sites_view([name], daemon)
        interval, source = site.integer(name, USUAL_INTERVAL), f"{name} ({site.source(name)})"
        if wanted and (wanted < interval or daemon not in _ONLY_SHORTENED):
            interval, source = wanted, "pool_collector_update_interval"
            plan[f"{daemon}.{name}"] = Value(str(wanted), source)
        if lifetime:
            require_to_outlast(lifetime, "pool_collector_ad_lifetime", interval, source)
    return plan


def require_to_outlast(lifetime: int, set_by: str, interval: int, interval_set_by: str) -> None:
    if lifetime < 2 * interval:
        raise NodeError(
            f"{set_by} keeps an ad for {lifetime} s, and {interval_set_by} sends one every"
            f" {interval} s, so losing one would take a host out of the pool. Set"
            f" pool_collector_ad_lifetime to {2 * interval} or more, or"
            f" pool_collector_update_interval to {lifetime // 2} or less."
        )
