"""Callers that cannot prove who they are, and callers that are not allowed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._text import name_a_few
from ..evidence import Evidence
from ..failed_calls import collectors_that_hung_up, failed_updates
from ..findings import CRITICAL, INFO, THIS_HOST, WARNING, Finding
from ..interface import Severity
from ..logs.sightings import (
    Sighting,
    by_host,
    coinciding,
    describe,
    is_lasting,
    last_time,
    latest,
    when,
)

_MAX_NAMED, _MAX_LISTED, _MAX_LEVELS = 3, 10, 8
_METHOD = r"Failed to authenticate using (\w+)"
_LEVEL = r"access level ([A-Z_]{1,30})"
_COMMAND = r"for (?:command |)\d+ \((\w+)\)"
_DAEMON_LEVELS = ("ADVERTISE_", "DAEMON", "NEGOTIATOR")
_DAEMON_COMMAND = re.compile(r"\w*CLAIM\w*|ALIVE|FILETRANS_\w+|TRANSFER_QUEUE_\w+|CCB_\w+")
_TEST_COMMAND = re.compile(r"DC_(NOP\w*|SEC_QUERY|QUERY_INSTANCE)")  # condor_ping's, and ours
_APPROVE = " It has asked for a token: condor_token_request_approve on the collector grants it."
_CREDENTIALS = {
    "IDTOKENS": "a token in SEC_TOKEN_SYSTEM_DIRECTORY that the other end's key signed, and"
    " clocks that agree",
    "PASSWORD": "the same SEC_PASSWORD_FILE as the other end",
    "SSL": "a current certificate, from an authority that the other end trusts",
    "SCITOKENS": "a current token whose issuer the other end maps",
    "KERBEROS": "a current keytab, and clocks that agree",
    "MUNGE": "a running munged, with the other end's key",
    "FS": "to be on the same host",
}


def authentication_failed(evidence: Evidence) -> Iterator[Finding]:
    lines = evidence.seen("we_are_unproven", "methods_failed")
    if not lines and not evidence.seen("we_are_denied"):  # A denied daemon asks for a token, too.
        lines = evidence.seen("token_wanted")
    if lines:
        yield _we_are_unproven(evidence, lines)
    callers = by_host(evidence.seen("caller_unproven"))
    for host, lines in by_host(evidence.seen("caller_gave_up")).items():
        if is_lasting(lines, at_least=10):
            callers.setdefault(host, []).extend(lines)
    if callers:
        yield _callers_are_unproven(evidence, callers)
    if lines := evidence.seen("policies_differ"):
        yield Finding(
            "authentication_failed",
            WARNING,
            f"This host and a peer found no security settings that both accept, {when(lines)}.",
            describe(lines),
            "Compare SEC_*_AUTHENTICATION, _ENCRYPTION, _INTEGRITY and _CRYPTO_METHODS on both: one"
            " requires what the other refuses, or a value is invalid.",
            explains=failed_updates(evidence, lines),
        )


def _we_are_unproven(evidence: Evidence, lines: list[Sighting]) -> Finding:
    peers = [host for host in by_host(lines) if host]
    methods, updates = _all(_METHOD, lines), failed_updates(evidence, lines)
    is_cut_off = bool(updates) or any("ollector" in each.sample for each in lines)
    is_waiting = any("not yet approved" in each.sample for each in evidence.seen("token_wanted"))
    is_approved = last_time(evidence.seen("token_approved")) >= last_time(lines) > 0
    return Finding(
        "authentication_failed",
        CRITICAL if is_cut_off or is_lasting(lines) else WARNING,
        f"This host could not authenticate to {name_a_few(peers, _MAX_NAMED) or 'a peer'}"
        f" {when(lines)}.{_tried(methods)}",
        {"peers": peers[:_MAX_LISTED], "methods": methods, **describe(lines)},
        _credentials_fix("This host", methods) + (_APPROVE if is_waiting else ""),
        passed=is_approved or _is_accepted_since(evidence, lines),
        explains=updates,
    )


def _callers_are_unproven(evidence: Evidence, callers: dict[str, list[Sighting]]) -> Finding:
    own_hosts = evidence.own_hosts()
    # One failure from this very host is a user's command.
    faulty = {
        h: lines for h, lines in callers.items() if h not in own_hosts or is_lasting(lines, 5)
    }
    peers = list(faulty or callers)
    lines = [line for host in peers for line in callers[host]]
    methods = _all(_METHOD, lines)
    is_unmapped = not methods and "valid mapped user" in latest(lines).sample
    return Finding(
        "authentication_failed",
        WARNING if faulty else INFO,
        f"{name_a_few(peers, _MAX_NAMED)} could not authenticate to this host {when(lines)}."
        + _tried(methods),
        {"peers": peers[:_MAX_LISTED], "methods": methods, **describe(lines)},
        "The caller's identity maps to no user: give it a credential, or add it to"
        " CERTIFICATE_MAPFILE."
        if is_unmapped
        else _credentials_fix("The caller", methods),
        passed=not faulty,
    )


def _tried(methods: list[str]) -> str:
    return f" The methods that failed: {', '.join(methods)}." if methods else ""


def _credentials_fix(who: str, methods: list[str]) -> str:
    needs = [f"for {name}, {need}" for name, need in _CREDENTIALS.items() if name in methods]
    if needs:
        return f"{who} needs one method that works: {'; '.join(needs)}."
    return (
        f"{who} needs a credential, such as a token, for a method that both ends have in"
        " SEC_*_AUTHENTICATION_METHODS. `condor_ping -debug:D_SECURITY` there shows what it tries."
    )


def permission_denied(evidence: Evidence) -> Iterator[Finding]:
    levels: dict[str, list[Sighting]] = {}
    for each in evidence.seen("denied", "denied_again"):
        if not any(map(_TEST_COMMAND.fullmatch, _all(_COMMAND, [each]))):
            levels.setdefault("".join(_all(_LEVEL, [each])[:1]), []).append(each)
    received = evidence.seen("we_are_denied")
    denials = [_denial(level, lines, received) for level, lines in levels.items() if level]
    yield from sorted(denials, key=lambda each: each.passed)[:_MAX_LEVELS]
    if received:
        yield _we_are_denied(evidence, received)
    if lines := evidence.seen("server_denied"):
        yield Finding(
            "permission_denied",
            WARNING,
            f"This host refused to trust a daemon that it called, {when(lines)}.",
            describe(lines),
            "Add that daemon's identity, which the sample line has, to ALLOW_CLIENT here.",
            explains=failed_updates(evidence, lines),
        )
    if lines := evidence.seen("token_limited"):
        is_fault = any(_is_a_daemons_command(each) for each in lines)
        yield Finding(
            "permission_denied",
            WARNING if is_fault else INFO,
            f"The token of {name_a_few(by_host(lines), _MAX_NAMED)} does not cover the command"
            f" that it sent {when(lines)}.",
            describe(lines),
            "Make it a token with that command's access level among the -authz options of"
            " condor_token_create.",
            passed=not is_fault,
        )


def _is_a_daemons_command(line: Sighting) -> bool:
    return any(
        _DAEMON_COMMAND.fullmatch(name) or name.startswith(("UPDATE_", "NEGOTIATE", "DC_CHILD"))
        for name in _all(r"\(\d+ (\w+)\)", [line]) + _all(_COMMAND, [line])
    )


def _denial(level: str, lines: list[Sighting], received: list[Sighting]) -> Finding:
    of_daemons = [
        each
        for each in lines
        if level.startswith(_DAEMON_LEVELS)
        or _is_a_daemons_command(each)
        or (level in {"READ", "WRITE"} and re.search(r"DENIED to condor(_pool)?@", each.sample))
    ]
    # A user may try a command that is not theirs. It is a fault when everyday ones keep failing.
    is_fault = bool(of_daemons) or (level in {"READ", "WRITE"} and is_lasting(lines, at_least=10))
    lines = of_daemons or lines
    hosts, users = list(by_host(lines)), _all(r"DENIED to (.{1,100}?) from host", lines)
    explained = [each for each in lines if each.signature == "denied"]
    nameless = list(by_host(each for each in lines if "hostname size = 0" in each.sample))
    summary = f"This host denied {level} access to {name_a_few(hosts, _MAX_NAMED)}"
    summary += f", as {name_a_few(users, _MAX_NAMED)}," if users else ""
    summary += f" {when(lines)}."
    if nameless:
        summary += f" It finds no name for {name_a_few(nameless, _MAX_NAMED)} (hostname size = 0)."
    # Denied advertisers are out of the pool, and say so. With the other levels, this host is.
    severity: Severity = CRITICAL if level in {"NEGOTIATOR", "DAEMON"} else WARNING
    return Finding(
        "permission_denied",
        severity if is_fault else INFO,
        summary,
        {
            "access_level": level,
            "peers": hosts[:_MAX_LISTED],
            "users": users,
            "commands": _all(_COMMAND, lines),
            **describe(lines),
            **({"reason": latest(explained).sample.partition(" reason: ")[2]} if explained else {}),
        },
        _allow_fix(level, lines, is_nameless=bool(nameless)),
        passed=not is_fault,
        explains=frozenset(("permission_denied", THIS_HOST) for _ in coinciding(received, lines)),
    )


def _allow_fix(level: str, lines: list[Sighting], *, is_nameless: bool) -> str:
    if any(re.search("policy denies (IP|hostname)", each.sample) for each in lines):
        change = f"take it out of DENY_{level}"
    else:
        change = f"add it to ALLOW_{level}"
        change += " (or ALLOW_DAEMON, if that is not set)" if "ADVERTISE" in level else ""
    fix = f"If the caller should have this access, {change} here, and run condor_reconfig."
    if is_nameless:
        fix += (
            " An entry by name or domain cannot match an address that has no name: give it one in"
            " reverse DNS or /etc/hosts, or list the address."
        )
    if all(each.signature == "denied_again" for each in lines):
        fix += " Only the first denial has the reason: look further back, with a longer since."
    if any("DENIED to unauthenticated" in each.sample for each in lines):
        fix += " It did not authenticate, so an entry that names a user cannot match it."
    return fix


def _we_are_denied(evidence: Evidence, lines: list[Sighting]) -> Finding:
    users, updates = _all(r"for user (\S+)", lines), failed_updates(evidence, lines)
    is_lifeline = any(each.daemon in {"master", "startd", "schedd"} for each in lines)
    who = f" It knows them as {name_a_few(users, _MAX_NAMED)}." if users else ""
    return Finding(
        "permission_denied",
        CRITICAL if updates or (is_lifeline and is_lasting(lines)) else WARNING,
        f"A peer denied the commands of this host's daemons {when(lines)}.{who}",
        {"users": users, **describe(lines)},
        "The peer, usually the central manager, logs PERMISSION DENIED with the access level. Run"
        " health there: it names the ALLOW setting to change.",
        passed=_is_accepted_since(evidence, lines),
        subject=THIS_HOST,
        explains=updates,
    )


def _is_accepted_since(evidence: Evidence, lines: list[Sighting]) -> bool:
    """A collector keeps a daemon's connection open only once it has accepted its update."""
    collectors = collectors_that_hung_up(evidence, lines)
    return bool(collectors) and all(
        {(each.daemon, port) for each in lines} <= evidence.answered_since(host, last_time(lines))
        for host, port in collectors
    )


def _all(pattern: str, lines: list[Sighting]) -> list[str]:
    found = (text for each in lines for text in re.findall(pattern, each.sample))
    return list(dict.fromkeys(found))[:_MAX_LISTED]
