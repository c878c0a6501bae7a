"""Hosts that cannot prove who they are."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._text import name_a_few
from ..credentials.methods import TOKENS
from ..evidence import Evidence
from ..failed_calls import calls_in, failed_updates, has_timed_out, is_broken_off
from ..findings import ANY, CRITICAL, INFO, THIS_HOST, WARNING, Calls, Echoes, Finding
from ..logins.access import map_fix
from ..logins.mended import OWN_CLUES, Lines, callers_failures, own_failures, refusals_here
from ..logins.reasons import (
    RECONFIGURE,
    Reason,
    callers_methods,
    pool_methods,
    reason_for,
    reason_in,
    usual_fix,
)
from ..logs.bursts import (
    Burst,
    by_host,
    coinciding,
    describe,
    is_lasting,
    last_time,
    latest,
    quoted,
    when,
)
from ..pool.registration import Verdict
from ..registration_faults import (
    RegistrationFault,
    registration_faults,
    severity_of_failed_updates,
)

_MAX_NAMED, _MAX_LISTED = 3, 10
_METHOD = r"Failed to authenticate using (\w+)"
_APPROVE = (
    " It has asked for a token: once condor_token_request_list on the collector shows that the"
    " request is this host's, condor_token_request_approve grants it."
)
_STALLED = "Each login timed out. Run health on the peer, to see whether a daemon there is blocked."
_WORKS_NOW = (
    "A login works now, so the daemons should be back at their next update, or at once after"
    " `systemctl reload condor`. If they are not:"
)
_BROKEN_OFF = "The peer hung up in each login. Run health there, to see whether a daemon is dying."
# The pool's report looks for no cause on a peer, where the calls name none.
_OWN_CALLS = Calls("failed", "", ())


def authentication_failed(evidence: Evidence) -> Iterator[Finding]:
    lines = own_failures(evidence)
    refusals = registration_faults(evidence, Verdict.UNPROVEN)
    yield from (_fails_now(evidence, each, lines.standing) for each in refusals)
    if lines.shown and not refusals:
        yield _we_are_unproven(evidence, lines)
    callers = evidence.seen("caller_unproven")
    for given_up in by_host(evidence.seen("caller_gave_up")).values():
        callers += given_up if is_lasting(given_up, at_least=10) else []
    if callers:
        yield _callers_are_unproven(evidence, callers_failures(evidence, callers))
    if differences := evidence.seen("policies_differ"):
        yield _policies_differ(evidence, refusals_here(evidence, differences))


def _policies_differ(evidence: Evidence, lines: Lines) -> Finding:
    return Finding(
        "authentication_failed",
        WARNING,
        f"This host and a peer found no security settings that both accept, {when(lines.shown)}.",
        describe(lines.shown),
        "Compare SEC_*_AUTHENTICATION, SEC_*_ENCRYPTION, _INTEGRITY and _CRYPTO_METHODS on both:"
        f" one requires what the other refuses, or a value is invalid. {RECONFIGURE}",
        passed=not lines.standing,
        explains=failed_updates(evidence, lines.shown),
        calls=calls_in("incoming", lines.shown),
    ).logged_in(lines.shown)


def _fails_now(evidence: Evidence, fault: RegistrationFault, lines: list[Burst]) -> Finding:
    first = fault.registrations[0]
    tried = list(dict.fromkeys(re.findall(_METHOD, first.said)))
    methods = pool_methods(tried, evidence.credentials)
    reason = reason_for(first.login.clues, methods, evidence.credentials, evidence.now)
    # Where no method was even tried, the two ends may share no cipher.
    has_begun = bool(tried) or "ANONYMOUS" in first.said or "AUTHENTICATE:" in first.said
    summary = f"This host cannot authenticate to {fault.collector}.{_why(reason, tried)}"
    calls: Calls | None = _OWN_CALLS if reason and reason.is_own else fault.calls
    if fault.subject == THIS_HOST:
        summary, calls = f"New logins to and from this host fail.{_why(reason, tried)}", None
    return Finding(
        "authentication_failed",
        fault.severity,
        f"{summary} {fault.consequence}",
        {**fault.facts, "methods": tried, **describe(lines)},
        reason.fix if reason else _own_fix(evidence, methods if has_begun else []),
        explains=_expired(reason)
        | {("collector_unreachable", fault.subject), ("permission_denied", THIS_HOST)}
        | {("ccb_unregistered", ANY)},
        calls=calls,
    ).logged_in(lines)


def _own_fix(evidence: Evidence, methods: list[str]) -> str:
    is_waiting = any("not yet approved" in each.sample for each in evidence.seen("token_wanted"))
    return usual_fix(methods) + (_APPROVE if is_waiting and TOKENS in methods else "")


def _we_are_unproven(evidence: Evidence, found: Lines) -> Finding:
    lines = found.shown
    peers = [host for host in by_host(lines) if host]
    tried, updates = quoted(_METHOD, lines), failed_updates(evidence, lines)
    methods = pool_methods(tried, evidence.credentials)
    reason = reason_for(_clues(evidence, lines), methods, evidence.credentials, last_time(lines))
    is_cut_off = bool(updates) or any("ollector" in each.sample for each in lines)
    is_approved = last_time(evidence.seen("token_approved")) >= last_time(lines) > 0
    # A peer that restarts in the middle of a handshake gives that line, with no method's failure.
    is_refusal = tried or reason or any(each.signature == "methods_failed" for each in lines)
    was_cut_short = not (is_refusal or is_lasting(lines))
    is_over = is_approved or (was_cut_short and bool(evidence.registrations))
    fix = reason.fix if reason else _fix_of_peer(evidence, lines) or _own_fix(evidence, methods)
    logins = [each.login for each in evidence.registrations or ()]
    if updates and logins and all(each.is_authorized for each in logins):
        fix = f"{_WORKS_NOW} {fix}"
    severity = severity_of_failed_updates(evidence) if is_cut_off else WARNING
    return Finding(
        "authentication_failed",
        CRITICAL if is_lasting(lines) else severity,
        f"This host could not authenticate to {name_a_few(peers, _MAX_NAMED) or 'a peer'}"
        f" {when(lines)}.{_why(reason, tried)}",
        {"peers": peers[:_MAX_LISTED], "methods": tried, **describe(lines)},
        fix,
        passed=is_over or not found.standing,
        explains=updates | _expired(reason),
        calls=_OWN_CALLS if reason and reason.is_own else calls_in("failed", lines),
    ).logged_in(lines)


def _fix_of_peer(evidence: Evidence, lines: list[Burst]) -> str:
    if all(has_timed_out(evidence, each) for each in lines):
        return _STALLED
    return _BROKEN_OFF if all(is_broken_off(evidence, each) for each in lines) else ""


def _callers_are_unproven(evidence: Evidence, found: Lines) -> Finding:
    own_hosts, callers = evidence.own_hosts(), by_host(found.shown)
    # One failure from this very host is a user's command.
    faulty = [
        host for host, lines in callers.items() if host not in own_hosts or is_lasting(lines, 5)
    ]
    peers = faulty or list(callers)
    lines = [line for host in peers for line in callers[host]]
    tried = quoted(_METHOD, lines)
    methods = callers_methods(tried, evidence.credentials)
    reason = reason_in(_clues(evidence, lines), methods, evidence.credentials)
    is_unmapped = not tried and "valid mapped user" in latest(lines).sample
    fix = map_fix("here", evidence.credentials) if is_unmapped else usual_fix(methods)
    return Finding(
        "authentication_failed",
        WARNING if faulty else INFO,
        f"{name_a_few(peers, _MAX_NAMED)} could not authenticate to this host {when(lines)}."
        + _why(reason, tried),
        {"peers": peers[:_MAX_LISTED], "methods": tried, **describe(lines)},
        reason.fix if reason else fix,
        passed=not (faulty and found.standing),
        calls=calls_in("incoming", lines),
    ).logged_in(lines)


def _clues(evidence: Evidence, lines: list[Burst]) -> list[str]:
    """Of the latest failure, since an earlier one may have had another cause."""
    last = latest(lines)
    clues = coinciding([each for each in evidence.seen(*OWN_CLUES) if each.log == last.log], [last])
    return [each.sample for each in sorted(clues, key=lambda each: each.last or 0)]


def _why(reason: Reason | None, tried: list[str]) -> str:
    if reason:
        return f" {reason.summary}"
    return f" The methods that failed: {', '.join(tried)}." if tried else ""


def _expired(reason: Reason | None) -> Echoes:
    return frozenset(
        {("credential_expired", reason.expired.file)} if reason and reason.expired else ()
    )
