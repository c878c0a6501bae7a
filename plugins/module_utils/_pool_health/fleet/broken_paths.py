"""Turns the paths that the playbook probed, and that failed, into findings."""

from __future__ import annotations

from collections.abc import Iterator

from ..._members import Members, server_daemons
from ..._ports import split_host_port
from ..._probe.interface import BEHIND_CCB, NO_SHARED_FAMILY, Path
from ..._probe.prober import ANSWERED, DROPPED, MTU
from ..findings import CRITICAL, INTERFACE_FIX, Calls, Finding
from ..path_fixes import OTHER_NETWORK, PATH_FIXES
from .results import EVERYTHING, Results, diagnoses_in


def failed_paths(members: Members, results: Results) -> Iterator[Finding]:
    daemons = server_daemons(members)
    workers, submit_nodes = set(members["worker"]), set(members["submit"])
    for caller, callee, path in _failed(results):
        outcome = path["outcome"]
        # No daemon's state explains these, since they fail before any daemon is reached.
        is_dropped = outcome in {DROPPED, MTU, NO_SHARED_FAMILY, OTHER_NETWORK}
        yield Finding(
            "path_mtu" if outcome == MTU else "path_broken",
            CRITICAL,
            f"{callee} cannot be reached at {path['address']}. {path['meaning']}",
            {"paths": [f"{caller} to {callee} at {path['address']}"]},
            PATH_FIXES.get(outcome, ""),
            calls=Calls(
                "dropped" if is_dropped else "failed", daemons.get(callee, "startd"), [callee]
            ),
            host=caller,
            cure={"pool_watch_gate": True} if caller in workers and callee in submit_nodes else {},
        )


def wrong_addresses(results: Results) -> Iterator[Finding]:
    """Hosts that answer, but not at the address that they give out."""
    known = diagnoses_in(results)
    wrong = {host: (caller, p) for caller, host, p in _failed(results) if "answers_at" in p}
    for host, (caller, path) in wrong.items():
        advertised = split_host_port(path["address"])[0]
        summary = (
            f"This host advertises {advertised}, where {caller} cannot reach it, though it answers"
            f" at {path['answers_at']}. {known[host]['chosen_by'].get(advertised, '')}"
        )
        evidence = {"advertised": advertised, **path}
        found = Finding("address_unusable", CRITICAL, summary.strip(), evidence, INTERFACE_FIX)
        found.stops, found.host = EVERYTHING, host
        yield found


def _failed(results: Results) -> Iterator[tuple[str, str, Path]]:
    for caller, each in results.items():
        for callee, path in each["paths"].items():
            if path["outcome"] not in {ANSWERED, BEHIND_CCB}:
                yield caller, callee, path
