"""Peers, other than collectors, that this host cannot talk to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._probe.prober import ANSWERED
from ..._text import counted, name_a_few
from ..evidence import Evidence
from ..failed_calls import FailedCalls, lines_about_peers, unanswering_peers
from ..findings import CRITICAL, INFO, THIS_HOST, WARNING, Calls, Finding, slowness_of
from ..logs.bursts import OTHERS, by_host, describe, is_lasting, last_time, line_count, when

_MAX_LISTED = 10
_MAX_NAMED = 3
_MAX_REFUSED = 1000
_COSTLY_SECONDS = 60
_OPEN_THE_PORT = "If they should be up, open the pool's port to this host (site.yml does)."
_RETIRE_FIRST = (
    " If workers vanish, set poolnet_fail_fast so that the schedd does not wait for them, and run"
    " retire.yml on a worker before it goes."
)
# Any pool logs these now and then. For each: how many lines about one peer, in a minute or more,
# make a fault; what the peer does; and the fix.
_REPEATED = {
    "refused": (
        3,
        "kept refusing connections",
        (
            "Start HTCondor there. If it runs, it listens on another port than it advertises, or a"
            " firewall rejects this host."
        ),
    ),
    "went_silent": (
        5,
        "kept going silent after the connection was made",
        (
            "Run health there, to see whether a daemon is blocked. If none is, the path loses"
            " packets: if only large transfers hang, compare the MTU at both ends and between them."
        ),
    ),
    "not_reversed": (
        3,
        "could not be connected through CCB",
        (
            "The end behind CCB must be registered with its broker, and able to call the other"
            " end's port. Run health on it, and open that port to it."
        ),
    ),
    # Last, for the peers that nothing above has named.
    "claim_failed": (
        2,
        "did not answer the schedd",
        "Run health there: its startd is blocked, or the path to it loses packets.",
    ),
}


def peer_unreachable(evidence: Evidence) -> Iterator[Finding]:
    if peers := unanswering_peers(evidence):
        lost = _still_lost(evidence, peers)
        yield replace(_unanswering(evidence, lost or peers), passed=not lost)
    named = set(peers)
    for signature, (at_least, symptom, fix) in _REPEATED.items():
        skipped = {OTHERS, *evidence.refused, *(named if signature == "claim_failed" else ())}
        peers = {
            host: FailedCalls(lines)
            for host, lines in by_host(lines_about_peers(evidence, signature)).items()
            if host not in skipped and is_lasting(lines, at_least)
        }
        if not peers:
            continue
        named |= peers.keys()
        lost = _still_lost(evidence, peers)
        hosts = sorted(lost or peers)
        lines = [line for host in hosts for line in peers[host].lines]
        yield Finding(
            "peer_unreachable",
            WARNING,
            f"{counted(len(hosts), 'peer')} {symptom} {when(lines)}:"
            f" {name_a_few(hosts, _MAX_NAMED)}.{_failed_claims(evidence, hosts)}",
            {"peer_count": len(hosts), "addresses": hosts[:_MAX_LISTED], **describe(lines)},
            fix,
            passed=not lost,
            subject=_subject(evidence, hosts),
            calls=Calls("failed", "", tuple(hosts)),
        ).logged_in(lines)


def _still_lost(evidence: Evidence, peers: dict[str, FailedCalls]) -> dict[str, FailedCalls]:
    answers_here = {each.outcome for each in evidence.probes} == {ANSWERED}
    probed = evidence.own_hosts() if answers_here else set()
    reconnections = sorted(evidence.seen("job_reconnected"), key=lambda each: each.last or 0)
    reconnected = {name: s.last or 0 for s in reconnections for name in (s.host, s.machine)}

    def is_back(host: str, since: float) -> bool:
        has_a_job_back = host in reconnected and reconnected[host] >= since
        return host in probed or has_a_job_back or bool(evidence.answered_since(host, since))

    return {
        host: calls
        for host, calls in peers.items()
        if calls.dialling or not is_back(host, last_time(calls.lines))
    }


def _failed_claims(evidence: Evidence, hosts: list[str]) -> str:
    failures = by_host(evidence.seen("claim_failed"))
    if count := sum(line_count(failures.get(host, ())) for host in hosts):
        return f" The schedd's claims fail ({count:,} so far), so jobs matched there do not start."
    return ""


def _subject(evidence: Evidence, hosts: list[str]) -> str:
    return THIS_HOST if set(hosts) <= evidence.own_hosts() else " ".join(hosts)


def _unanswering(evidence: Evidence, peers: dict[str, FailedCalls]) -> Finding:
    listed = evidence.listed
    named = sorted(peers.keys() - {OTHERS}, key=lambda host: (-peers[host].schedd_seconds, host))
    seconds = sum(peer.schedd_seconds for peer in peers.values())
    how_many = ("Over " if OTHERS in peers else "") + counted(len(named), "peer")
    summary = f"{how_many} did not answer connections: {name_a_few(named, _MAX_NAMED)}."
    if seconds:
        summary += f" The schedd waited {seconds:,} s for them; while it blocks, so does condor_q."
    summary += _failed_claims(evidence, named)
    if listed is not None:
        count = sum(host in listed for host in named)
        summary += f" The collector lists {count or 'none'} of them."
    lines = [line for peer in peers.values() for line in peer.lines]
    facts = {
        "peer_count": len(named),
        "schedd_seconds": seconds,
        "peers": [
            {
                "address": host,
                "failures": sum(each.count for each in peers[host].lines),
                "schedd_seconds": peers[host].schedd_seconds,
                "dialling_now": sorted(peers[host].dialling),
                "listed_by_collector": None if listed is None else host in listed,
                "machine": (listed or {}).get(host, ""),
            }
            for host in named[:_MAX_LISTED]
        ],
        **describe(lines),
    }
    is_dialling = any("schedd" in peer.dialling for peer in peers.values())
    answers = any(p.target.daemon == "schedd" and p.outcome == ANSWERED for p in evidence.probes)
    blocks_schedd = seconds > 0 or (is_dialling and not answers)
    return Finding(
        "peer_unreachable",
        CRITICAL if seconds >= _COSTLY_SECONDS else WARNING,
        summary,
        facts,
        _OPEN_THE_PORT + (_RETIRE_FIRST if blocks_schedd else ""),
        subject=_subject(evidence, sorted(named)),
        explains=slowness_of("schedd") if blocks_schedd else frozenset(),
        calls=Calls("dropped", "", tuple(peers)),
        cure={"poolnet_fail_fast": True} if blocks_schedd else {},
    ).logged_in(lines)


def peer_refused(evidence: Evidence) -> Iterator[Finding]:
    if hosts := evidence.refused:
        yield Finding(
            "peer_refused",
            INFO,
            f"poolnet_fail_fast refuses this host's calls to {counted(len(hosts), 'peer')} that"
            f" stopped answering: {name_a_few(hosts, _MAX_NAMED)}.",
            {"peer_count": len(hosts), "addresses": hosts[:_MAX_REFUSED]},
            peers=hosts[:_MAX_REFUSED],
        )
