"""Hosts and users that are not allowed what they ask."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._text import counted, name_a_few
from ..evidence import Evidence
from ..failed_calls import calls_in, failed_updates
from ..findings import ANY, CRITICAL, INFO, THIS_HOST, WARNING, Finding
from ..interface import Severity
from ..logins.access import Caller, admission_fix, map_fix
from ..logins.mended import Lines, own_denials, refusals_here
from ..logs.bursts import (
    Burst,
    by_host,
    coinciding,
    describe,
    is_lasting,
    latest,
    line_count,
    quoted,
    when,
)
from ..pool.registration import Verdict
from ..registration_faults import RegistrationFault, registration_faults

_MAX_NAMED, _MAX_LISTED, _MAX_LEVELS = 3, 10, 8
_LEVEL = r"access level ([A-Z_]{1,30})"
_COMMAND = r"for (?:command |)\d+ \((\w+)\)"
_LIMITED = r"\(\d+ (\w+)\)"
_KEEPS_FAILING = 5  # refusals of users' commands, over a minute or more
_DENIED_TO = re.compile(r"DENIED to (.*?) from host ")
_SERVER = re.compile(r"authorization of server '([^'/]*)/([^'/]*)' \(I am")
_KNOWN_AS = re.compile(r"for user (.*) using method (\w+)")
_ON_THE_MANAGER = "on the central manager"
_DAEMON_LEVELS = ("ADVERTISE_", "DAEMON", "NEGOTIATOR")
_DAEMON_COMMAND = re.compile(r"\w*CLAIM\w*|ALIVE|FILETRANS_\w+|TRANSFER_QUEUE_\w+|CCB_\w+")
_TEST_COMMAND = re.compile(r"DC_(NOP\w*|SEC_QUERY|QUERY_INSTANCE)")  # condor_ping's, and ours


def permission_denied(evidence: Evidence) -> Iterator[Finding]:
    levels: dict[str, list[Burst]] = {}
    for each in evidence.seen("denied", "denied_again"):
        if not any(map(_TEST_COMMAND.fullmatch, quoted(_COMMAND, [each]))):
            levels.setdefault("".join(quoted(_LEVEL, [each])[:1]), []).append(each)
    received = own_denials(evidence)
    denials = [
        _denial(evidence, level, refusals_here(evidence, lines), received.standing)
        for level, lines in levels.items()
        if level
    ]
    yield from sorted(denials, key=lambda each: each.passed)[:_MAX_LEVELS]
    refusals = registration_faults(evidence, Verdict.DENIED)
    yield from (_is_denied_now(evidence, each, received.standing) for each in refusals)
    if received.shown and not refusals:
        yield _we_are_denied(evidence, received)
    if lines := evidence.seen("server_denied"):
        yield _server_is_denied(evidence, refusals_here(evidence, lines))
    if lines := evidence.seen("token_limited"):
        yield _token_is_limited(lines)


def _server_is_denied(evidence: Evidence, found: Lines) -> Finding:
    lines = found.shown
    named = (_SERVER.findall(each.sample) for each in lines)
    servers = [Caller(*each[0]) if len(each) == 1 else Caller("", "") for each in named]
    return Finding(
        "permission_denied",
        WARNING,
        f"This host refused to trust a daemon that it called, {when(lines)}.",
        describe(lines),
        admission_fix(servers, ["CLIENT"], "here", evidence.credentials),
        passed=not found.standing,
        explains=failed_updates(evidence, lines),
    ).logged_in(lines)


def _token_is_limited(lines: list[Burst]) -> Finding:
    meant = [s for s in lines if not any(map(_TEST_COMMAND.fullmatch, quoted(_LIMITED, [s])))]
    is_fault = any(map(_is_a_daemons_command, meant)) or is_lasting(meant, _KEEPS_FAILING)
    lines = meant or lines
    commands = name_a_few(quoted(_LIMITED, lines), _MAX_NAMED) or "the command that it sent"
    return Finding(
        "permission_denied",
        WARNING if is_fault else INFO,
        f"The token of {name_a_few(by_host(lines), _MAX_NAMED)} does not cover {commands}, which"
        f" was refused {counted(line_count(lines), 'time')} {when(lines)}.",
        describe(lines),
        "The caller needs a token with that command's access level, which for a submission is"
        " WRITE. A SciToken needs it in its scope, as condor:/WRITE, or as compute.create,"
        " compute.modify and compute.cancel together. An IDTOKEN needs it among the -authz options"
        " of condor_token_create.",
        passed=not is_fault,
        peers=list(filter(None, by_host(lines))),
    ).logged_in(lines)


def _is_a_daemons_command(line: Burst) -> bool:
    return any(
        _DAEMON_COMMAND.fullmatch(name) or name.startswith(("UPDATE_", "NEGOTIATE", "DC_CHILD"))
        for name in quoted(_LIMITED, [line]) + quoted(_COMMAND, [line])
    )


def _denial(evidence: Evidence, level: str, found: Lines, received: list[Burst]) -> Finding:
    lines = found.shown + _first_denials(evidence, level, found.shown)
    of_daemons = [
        each
        for each in lines
        if level.startswith(_DAEMON_LEVELS)
        or _is_a_daemons_command(each)
        or (level in {"READ", "WRITE"} and re.search(r"DENIED to condor(_pool)?@", each.sample))
    ]
    # A user may try a command that is not theirs. It is a fault when everyday ones keep failing.
    is_fault = bool(of_daemons) or (
        level in {"READ", "WRITE"} and is_lasting(lines, _KEEPS_FAILING)
    )
    lines = of_daemons or lines
    hosts, users = list(by_host(lines)), quoted(r"DENIED to (.{1,100}?) from host", lines)
    explained = [each for each in lines if each.signature == "denied"]
    nameless = list(by_host(each for each in lines if "hostname size = 0" in each.sample))
    summary = f"This host denied {level} access to {name_a_few(hosts, _MAX_NAMED)}"
    summary += f", as {name_a_few(users, _MAX_NAMED)}," if users else ""
    summary += f" {when(lines)}."
    if any(_caller_in(each).is_unmapped for each in lines):
        summary += " Its map file matched no line to the caller's name."
    elif nameless:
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
            "commands": quoted(_COMMAND, lines),
            **describe(lines),
            **({"reason": latest(explained).sample.partition(" reason: ")[2]} if explained else {}),
        },
        _allow_fix(evidence, level, lines),
        passed=not (is_fault and found.standing),
        explains=frozenset(("permission_denied", THIS_HOST) for _ in coinciding(received, lines)),
        # Only of its own updates can a host show that they are accepted again.
        calls=calls_in("incoming", lines)._replace(
            daemon="collector" if "ADVERTISE" in level else ""
        ),
    ).logged_in(lines)


def _first_denials(evidence: Evidence, level: str, lines: list[Burst]) -> list[Burst]:
    """A repeat gives no reason. The line that does may be as old as a reconfig, to the second."""
    hosts = {each.host for each in lines} - {e.host for e in lines if e.signature == "denied"}
    firsts = (
        each
        for each in evidence.seen("denied")
        if each.host in hosts and quoted(_LEVEL, [each])[:1] == [level]
    )
    return list(map(latest, by_host(firsts).values()))


def _caller_in(line: Burst) -> Caller:
    """A caller may choose its own name, and so one that looks like the rest of the line."""
    names = _DENIED_TO.findall(line.sample)
    if "(unauthenticated)" in line.sample and not names:
        return Caller("unauthenticated", line.host)
    is_clear = len(names) == 1 == line.sample.count(" from host ")
    return Caller(names[0] if is_clear else "", line.host)


def _allow_fix(evidence: Evidence, level: str, lines: list[Burst]) -> str:
    callers = list(map(_caller_in, lines))
    if all(each.is_unmapped for each in callers):
        return map_fix("here", evidence.credentials)
    if any(re.search("policy denies (IP|hostname)", each.sample) for each in lines):
        return (
            f"If the caller should have this access, take it out of DENY_{level} here, and run"
            " condor_reconfig. An entry that covers others too must go on covering them."
        )
    fix = admission_fix(callers, [level], "here", evidence.credentials)
    if any("hostname size = 0" in each.sample for each in lines):
        fix += (
            " An entry by name or domain cannot match an address that has no name: it may be enough"
            " to give it one in reverse DNS or /etc/hosts, and run condor_reconfig."
        )
    if all(each.signature == "denied_again" for each in lines):
        fix += " Only the first denial has the reason: look further back, with a longer since."
    return fix


def _is_denied_now(evidence: Evidence, fault: RegistrationFault, lines: list[Burst]) -> Finding:
    levels = [each.reporter.level for each in fault.registrations]
    first = fault.registrations[0]
    mapped = re.search(r"Remote Mapping: (\S+) Authorized", first.said)
    caller = _known_as(first.said) or Caller(mapped[1] if mapped else "", "", first.login.method)
    who = f", as {caller.identity}," if caller.identity else ""
    fix = admission_fix([caller], levels, _ON_THE_MANAGER, evidence.credentials)
    if not caller.is_unmapped:
        fix += " Health there says why no entry matches."
    if "ADDRESS`" in fix:
        fix += " ADDRESS is the one from which this host calls it."
    return Finding(
        "permission_denied",
        fault.severity,
        f"This host is denied {' and '.join(levels)} access{who} by {fault.collector}."
        f" {fault.consequence}",
        {**fault.facts, "access_levels": levels, **describe(lines)},
        fix,
        subject=THIS_HOST,
        explains=frozenset({("collector_unreachable", fault.subject), ("ccb_unregistered", ANY)}),
        calls=fault.calls,
    ).logged_in(lines)


def _known_as(said: str) -> Caller | None:
    found = _KNOWN_AS.search(said)
    return Caller(found[1], "", found[2]) if found else None


def _we_are_denied(evidence: Evidence, found: Lines) -> Finding:
    lines = found.shown
    caller = _known_as(latest(lines).sample)
    users, updates = quoted(r"for user (\S+)", lines), failed_updates(evidence, lines)
    is_lifeline = any(each.daemon in {"master", "startd", "schedd"} for each in lines)
    who = f" It knows them as {name_a_few(users, _MAX_NAMED)}." if users else ""
    return Finding(
        "permission_denied",
        CRITICAL if updates or (is_lifeline and is_lasting(lines)) else WARNING,
        f"A peer denied the commands of this host's daemons {when(lines)}.{who}",
        {"users": users, **describe(lines)},
        map_fix("on that peer", evidence.credentials)
        if caller and caller.is_unmapped
        else "The peer, usually the central manager, logs PERMISSION DENIED with the access level."
        " Run health there: it names the setting to change.",
        passed=not found.standing,
        subject=THIS_HOST,
        explains=updates,
    ).logged_in(lines)
