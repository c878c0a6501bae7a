"""Hosts that cannot prove who they are."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._text import name_a_few
from ..evidence import Evidence
from ..failed_calls import calls_in, failed_logins, failed_updates, has_timed_out, is_accepted_since
from ..findings import ANY, CRITICAL, INFO, THIS_HOST, WARNING, Finding
from ..logs.bursts import (
    Burst,
    by_host,
    describe,
    is_lasting,
    last_time,
    latest,
    line_count,
    quoted,
    when,
)
from ..pool.registration import Verdict
from ..registration_faults import (
    RegistrationFault,
    is_welcome_everywhere,
    registration_faults,
    severity_of_failed_updates,
)

_MAX_NAMED, _MAX_LISTED = 3, 10
_METHOD = r"Failed to authenticate using (\w+)"
_APPROVE = " It has asked for a token: condor_token_request_approve on the collector grants it."
_STALLED = "Each login timed out. Run health on the peer, to see whether a daemon there is blocked."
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
    lines = failed_logins(evidence)
    if not lines and not evidence.seen("we_are_denied"):  # A denied daemon asks for a token, too.
        lines = evidence.seen("token_wanted")
    refusals = registration_faults(evidence, Verdict.UNPROVEN)
    yield from (_fails_now(evidence, each, lines) for each in refusals)
    if lines and not refusals:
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
            passed=evidence.has_restarted_since(lines) and is_welcome_everywhere(evidence),
            explains=failed_updates(evidence, lines),
            calls=calls_in("incoming", lines),
        ).logged_in(lines)


def _fails_now(evidence: Evidence, fault: RegistrationFault, lines: list[Burst]) -> Finding:
    methods = list(dict.fromkeys(re.findall(_METHOD, fault.registrations[0].said)))
    return Finding(
        "authentication_failed",
        fault.severity,
        f"This host cannot authenticate to {fault.collector}.{_tried(methods)} {fault.consequence}",
        {**fault.facts, "methods": methods, **describe(lines)},
        _own_fix(evidence, methods),
        explains=frozenset(
            {("collector_unreachable", fault.subject), ("permission_denied", THIS_HOST)}
            | {("ccb_unregistered", ANY)}
        ),
        calls=fault.calls,
    ).logged_in(lines)


def _own_fix(evidence: Evidence, methods: list[str]) -> str:
    is_waiting = any("not yet approved" in each.sample for each in evidence.seen("token_wanted"))
    return _credentials_fix("This host", methods) + (_APPROVE if is_waiting else "")


def _we_are_unproven(evidence: Evidence, lines: list[Burst]) -> Finding:
    peers = [host for host in by_host(lines) if host]
    methods, updates = quoted(_METHOD, lines), failed_updates(evidence, lines)
    is_cut_off = bool(updates) or any("ollector" in each.sample for each in lines)
    is_approved = last_time(evidence.seen("token_approved")) >= last_time(lines) > 0
    # A peer that restarts in the middle of a handshake gives that line, with no method's failure.
    was_cut_short = not (methods or evidence.seen("methods_failed") or is_lasting(lines))
    has_stalled = all(has_timed_out(evidence, each) for each in lines)
    is_over = is_approved or (was_cut_short and is_welcome_everywhere(evidence))
    return Finding(
        "authentication_failed",
        CRITICAL
        if is_lasting(lines)
        else severity_of_failed_updates(evidence)
        if is_cut_off
        else WARNING,
        f"This host could not authenticate to {name_a_few(peers, _MAX_NAMED) or 'a peer'}"
        f" {when(lines)}.{_tried(methods)}",
        {"peers": peers[:_MAX_LISTED], "methods": methods, **describe(lines)},
        _STALLED if has_stalled else _own_fix(evidence, methods),
        passed=is_over or is_accepted_since(evidence, lines),
        explains=updates,
        calls=calls_in("failed", lines),
    ).logged_in(lines)


def _callers_are_unproven(evidence: Evidence, callers: dict[str, list[Burst]]) -> Finding:
    own_hosts = evidence.own_hosts()
    # One failure from this very host is a user's command.
    faulty = {
        host: lines
        for host, lines in callers.items()
        if is_lasting(lines, 5) or not (host in own_hosts or _hung_up_once(lines))
    }
    peers = list(faulty or callers)
    lines = [line for host in peers for line in callers[host]]
    methods = quoted(_METHOD, lines)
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
        calls=calls_in("incoming", lines),
    ).logged_in(lines)


def _hung_up_once(lines: list[Burst]) -> bool:
    """As a tool or a daemon does that is ended in the middle of its login."""
    return line_count(lines) == 1 and "Failure performing handshake" in lines[0].sample


def _tried(methods: list[str]) -> str:
    return f" The methods that failed: {', '.join(methods)}." if methods else ""


def _credentials_fix(who: str, methods: list[str]) -> str:
    needs = [f"for {name}, {need}" for name, need in _CREDENTIALS.items() if name in methods]
    if needs:
        return f"{who} needs one method that works: {'; '.join(needs)}."
    return (
        f"{who} needs a credential, such as a token, for a method that both ends have in"
        " SEC_*_AUTHENTICATION_METHODS, and the two must agree on SEC_*_ENCRYPTION, _INTEGRITY and"
        " _CRYPTO_METHODS. `condor_ping -debug:D_SECURITY` there shows what it tries."
    )
