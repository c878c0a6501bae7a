"""What the controller needs of a host to judge the pool. It is no part of the public result."""

from __future__ import annotations

import contextlib
import time

from .._condor.collector import status_rows
from .._condor.config import Config, ConfigError
from .._node.errors import NodeError
from .evidence import Evidence
from .findings import CRITICAL, Finding
from .interface import EVERY_DAEMON, PACKETS, Bearing, Facts, Roster
from .pool.standing import INTERVALS, START_UP, USUAL_INTERVAL, has_just_started
from .troubles import is_welcome_everywhere

_STOP_THEIR_SUBJECT = {
    *("daemon_down", "daemon_crashing", "daemon_stopped", "daemon_silent", "endpoint_busy"),
    "descriptors_low",
}
_STOP_ALL = {"port_taken", "setting_unusable", "ad_file_wrong"}
_LOSE_PACKETS = {"listen_overflow", "conntrack_full", "address_unusable", "ccb_unregistered"}
_ROSTER_TIMEOUT = 60


def pool_facts(evidence: Evidence, findings: list[Finding], *, with_roster: bool) -> Facts:
    roster = None
    if with_roster:
        with contextlib.suppress(NodeError, ConfigError):  # The report says when no host gave one.
            roster = _roster()
    addresses = evidence.addresses
    return Facts(
        machine=evidence.settings.machine if evidence.settings else "",
        ages={each.name: round(each.age) for each in evidence.daemons or ()},
        hosts=sorted(evidence.own_hosts() - {"127.0.0.1", "::1", "::", "0.0.0.0"})[:100],  # noqa: S104
        calls_from=evidence.calls_from,
        chosen_by=dict(addresses.chosen_by) if addresses else {},
        is_welcome=is_welcome_everywhere(evidence),
        bearings=list(map(_bearing, findings)),
        roster=roster,
        callers=evidence.callers,
        clock=[evidence.now, time.time()],
    )


def _bearing(finding: Finding) -> Bearing:
    stops = set()
    for each in (finding, *finding.echoes) if finding.severity == CRITICAL else ():
        if each.id in _STOP_THEIR_SUBJECT:
            is_all = each.subject in {"", "master", "shared_port"}
            stops.add(EVERY_DAEMON if is_all else each.subject)
        stops |= {EVERY_DAEMON} if each.id in _STOP_ALL | _LOSE_PACKETS else set()
        stops |= {PACKETS} if each.id in _LOSE_PACKETS else set()
    how, daemon, hosts = finding.trail or ("", "", ())
    return Bearing(stops=sorted(stops), how=how, daemon=daemon, hosts=list(hosts))


def _roster() -> Roster:
    def machines(kind: str, constraint: str) -> list[str]:
        rows = status_rows(kind, constraint, ["Machine"], timeout=_ROSTER_TIMEOUT)
        return [row[0].lower() for row in rows]

    interval = Config([INTERVALS["startd"]], "STARTD").integer(INTERVALS["startd"], USUAL_INTERVAL)
    return Roster(
        startd=machines("startd", "DynamicSlot =!= true"),
        schedd=machines("schedd", "true"),
        master=machines("master", "true"),
        is_filling=has_just_started("", interval + START_UP, _ROSTER_TIMEOUT),
    )
