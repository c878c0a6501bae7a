"""The callers that our firewall rules have refused, or would."""

from __future__ import annotations

from ..._pool_firewall.inspection import load_kept, read_record
from ..._text import counted
from ..findings import INFO, Finding
from ..interface import Callers, RecordedCaller

_MAX_LISTED, _MAX_TOLD = 200, 20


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


def describe_refusals(callers: Callers, *, is_manager: bool) -> Finding:
    listed = callers["listed"][:_MAX_TOLD]
    told = list(map(describe_call, listed))
    addresses = dict.fromkeys(each["address"] for each in listed if each["can_be_trusted"])
    offer = ", ".join(["...", *(f'"{each}"' for each in addresses)])
    offers = {"to_admit": f"poolnet_trusted_networks: [{offer}]" if addresses else ""}
    fix = "To admit one, add its address to poolnet_trusted_networks and run site.yml."
    if addresses and is_manager:
        offers["to_admit_to_the_collectors_alone"] = f"poolnet_monitor_networks: [{offer}]"
        fix += " For one that only queries the collectors, poolnet_monitor_networks is enough."
    summary = (
        f"Our firewall rules {'have' if callers['is_enforced'] else 'would have'} refused"
        f" {counted(callers['count'], 'caller')}, such as {', '.join(told[:3])}."
    )
    if callers["is_full"]:
        summary += " The record is full, so it lacks the newer ones."
    peers = list(dict.fromkeys(each["address"] for each in callers["listed"]))
    return Finding("callers_refused", INFO, summary, {"callers": told, **offers}, fix, peers=peers)
