"""The work and the result of the handoff module."""

from __future__ import annotations

from .._cedar.request import is_endpoint_name
from .._condor.layout import advertised_address, master_config
from .._condor.master import find_master, is_sharing
from .._node.errors import NodeError
from .collectors import check_collectors
from .interface import Probe, Request
from .interface import Result as Report
from .local import local_targets, outside_targets, unseen_daemons
from .peers import PeerTargets
from .prober import ANSWERED, UNCHECKED, Result, Target, probe, probe_full_size

MAX_PEERS = 10000
MAX_TIMEOUT = 300
_FAILURES_IN_MESSAGE = 5


def check_handoffs(request: Request) -> Report:
    peers, timeout = request["peers"], request["timeout"]
    endpoints = [name.strip() for name in request["endpoints"] if name.strip()]
    _validate(peers, endpoints, timeout)
    if peers and request["collectors"]:
        raise NodeError("collectors is for this host's own check; leave it or peers out.")
    config = master_config("PRIVATE_NETWORK_NAME")
    if peers:
        found = PeerTargets(config, endpoints)
        groups = found.find(list(filter(str.strip, peers)), timeout)
        return _report(groups, request, found.unresolved, found.unchecked)
    if config is None:
        raise NodeError("HTCondor is not installed here, so nothing was checked.")
    report = _report([[each] for each in _only(local_targets(config), endpoints)], request, [], [])
    problems = []
    if outside := sorted({each.daemon for each in outside_targets(config)}):
        report["msg"] += f" Outside the shared port, and probed directly: {', '.join(outside)}."
    report["unchecked"] += [
        f"the {name}, whose own port only root can find." for name in unseen_daemons(config)
    ]
    if advertised_address(config) is None and is_sharing(find_master(config), config):
        problems.append(
            f"There is no ad file, {config.text('SHARED_PORT_DAEMON_AD_FILE')}: the shared port"
            " daemon is not running, or the file was deleted."
        )
    if request["collectors"]:
        verdict = check_collectors(config, timeout)
        report["collectors"] = list(map(_describe, verdict.probes))
        report["unchecked"] += verdict.doubts
        problems += verdict.cut_off
    report["failed"] |= bool(problems)
    report["msg"] = " ".join([report["msg"], *problems])
    return report


def _report(
    peers: list[list[Target]], request: Request, unresolved: list[str], out_of_reach: list[str]
) -> Report:
    results, unfinished = _probe_peers(peers, request)
    missed = [*unresolved, *map(str, unfinished)]
    failures = [str(result) for result in results if result.outcome != ANSWERED]
    message = [
        f"{len(results) - len(failures)} of {len(results)} handoffs answered.",
        *failures[:_FAILURES_IN_MESSAGE],
        *([f"{len(missed)} could not be checked: {missed[0]}"] if missed else []),
        *out_of_reach[:1],
    ]
    return {
        "failed": bool(failures or missed or not results),
        "msg": " ".join(message),
        "probes": [_describe(result) for result in results],
        "collectors": [],
        "unchecked": [*missed, *out_of_reach],
    }


def _probe_peers(peers: list[list[Target]], request: Request) -> tuple[list[Result], list[Result]]:
    """The probes to report, and those that did not finish.

    A peer with one of those has its answers left out, or it would look sound.
    """
    targets = {each[:2]: each for peer in peers for each in peer}
    ask = probe_full_size if request["full_size"] else probe
    results = dict(zip(targets, ask(list(targets.values()), request["timeout"])))
    unfinished = {key: each for key, each in results.items() if each.outcome == UNCHECKED}
    doubtful = [peer for peer in peers if any(each[:2] in unfinished for each in peer)]
    hidden = {each[:2] for peer in doubtful for each in peer}
    reported = [
        each
        for key, each in results.items()
        if key not in hidden or each.outcome not in {ANSWERED, UNCHECKED}
    ]
    return reported, list(unfinished.values())


def _validate(peers: list[str], endpoints: list[str], timeout: float) -> None:
    if not 0 < timeout <= MAX_TIMEOUT:
        raise NodeError(f"timeout must be above 0 and at most {MAX_TIMEOUT} seconds.")
    if len(peers) > MAX_PEERS:
        raise NodeError(f"peers has {len(peers)} entries; the limit is {MAX_PEERS}.")
    if peers and not any(map(str.strip, peers)):
        raise NodeError("peers has only empty entries; leave it out to probe this host.")
    for name in endpoints:
        if not is_endpoint_name(name.encode()):
            raise NodeError(f"endpoints: {name!r} may hold only letters, digits, '.', '-' and '_'.")


def _only(targets: list[Target], endpoints: list[str]) -> list[Target]:
    chosen = []
    for name in endpoints:
        matching = [each for each in targets if name.lower() in {each.endpoint, each.daemon}]
        chosen += matching or [Target(targets[0].address, name)]
    return chosen or targets


def _describe(result: Result) -> Probe:
    target = result.target
    return {
        "daemon": target.daemon,
        "endpoint": target.endpoint,
        "address": str(target.address),
        "advertised": str(target.advertised or ""),
        "outcome": result.outcome,
        "latency_ms": round(result.seconds * 1000, 2),
        "meaning": result.meaning,
    }
