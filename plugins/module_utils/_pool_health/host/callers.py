"""The callers that our firewall rules have refused, or would."""

from __future__ import annotations

from ..._pool_firewall.inspection import load_kept, read_record
from ..._text import counted
from ..interface import Callers, RecordedCaller

_MAX_LISTED = 200


def recorded_callers(recent_seconds: float) -> Callers | None:
    kept = load_kept()
    record = read_record(kept.rules) if kept else None
    if not kept or not record:
        return None
    admitting_all = [rule for rule in kept.rules.rules if rule.peers == "pool"]
    listed = [
        RecordedCaller(
            address=address,
            port=port,
            protocol=protocol,
            calls=calls,
            seconds_ago=seconds_ago,
            is_recent=seconds_ago <= recent_seconds,
            can_be_trusted=any(rule.ports.holds(port) for rule in admitting_all),
        )
        for (address, port, protocol), calls, seconds_ago, _gets_in in record.entries
    ]
    listed.sort(key=lambda each: not each["is_recent"])
    return Callers(
        listed=listed[:_MAX_LISTED],
        count=len(listed),
        is_full=record.is_full,
        is_enforced=record.is_enforced,
    )


def describe_call(caller: RecordedCaller) -> str:
    port = f"{caller['port']}/{caller['protocol']}"
    return f"{caller['address']} to {port} ({counted(caller['calls'], 'call')})"
