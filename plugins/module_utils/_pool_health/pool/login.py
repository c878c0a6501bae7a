"""Logs in to a collector afresh, as a daemon would after a restart.

A daemon's own session outlasts a lost token, an expired certificate and a dead KDC. Root's
condor_ping uses the daemons' keytab, and keeps its ticket in memory.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from ..._node.commands import attempt
from ..._text import printable

LOGIN_SETTINGS = (
    *("SEC_CLIENT_AUTHENTICATION_METHODS", "SEC_DEFAULT_AUTHENTICATION_METHODS"),
    *("SEC_TOKEN_DIRECTORY", "SEC_TOKEN_SYSTEM_DIRECTORY", "SEC_PASSWORD_FILE"),
    *(f"AUTH_SSL_CLIENT_{name}" for name in ("CERTFILE", "KEYFILE", "CAFILE", "CADIR")),
    *(f"KERBEROS_SERVER_{name}" for name in ("KEYTAB", "PRINCIPAL", "SERVICE")),
)
# Only its debug lines tell a login that stalled from one that was refused, and why.
_DEBUGGING = ("_CONDOR_TOOL_DEBUG=D_SECURITY:1", '_CONDOR_DEBUG_TIME_FORMAT="poolnet: "')
_DEBUG_LINE = re.compile(r"(?m)^poolnet: +(.*)$")
_TIMED_OUT = re.compile(r"timed out|timeout (?:reading|during)|AUTHENTICATE:1006")
# No other debug line is kept, so none that might hold a key.
_CLUE = re.compile(r"AUTH_ERROR: .*|ERROR: read_secure_file\(.*|-Error with cert.*|err \d+:.*")
_ASKING_THE_KDC = "init_daemon: Trying to get tgt"
_NO_KDC = "AUTH_ERROR: Cannot contact any KDC in time"
_TOKEN_FILE = re.compile(r"IDTOKENS: Examining (.+) for valid tokens from issuer (\S+)\.$", re.M)
_KILLED_BY_TIMEOUT = 124
_MAX_CLUES = 10
Outcome = Literal["accepted", "stalled", "unproven", "denied", "unknown"]


class Login(NamedTuple):
    outcome: Outcome = "unknown"
    said: str = ""
    method: str = ""  # that worked
    clues: tuple[str, ...] = ()  # to why one did not
    issuer: str = ""  # whose token the collector asked for
    token_file: str = ""  # the last one in which it was looked for

    @property
    def is_authorized(self) -> bool:
        return self.outcome == "accepted"


def log_in(pool: str, level: str, settings: Mapping[str, str], timeout: float) -> Login:
    given = [f"_CONDOR_TOOL.{name}={value}" for name, value in settings.items() if value]
    ping = ("condor_ping", "-debug", "-address", pool, "-verbose", level)
    # With `timeout`, what it has printed by then shows for whom it was waiting.
    command = ("timeout", f"{timeout:g}", "env", *given, *_DEBUGGING, *ping)
    done = attempt(*command, timeout=timeout + 5)
    return read_login(
        f"{done.stdout}\n{done.stderr}", was_ended=done.returncode == _KILLED_BY_TIMEOUT
    )


def read_login(output: str, *, was_ended: bool) -> Login:
    debug, report = _DEBUG_LINE.findall(output), _DEBUG_LINE.sub("", output)
    clues = list(dict.fromkeys(map(printable, filter(_CLUE.fullmatch, debug))))[-_MAX_CLUES:]
    token_file, issuer = ([("", ""), *_TOKEN_FILE.findall(output)])[-1]
    method = re.search(r"Authenticated using: +(\w+)", report)
    said = printable(" ".join(report.split()))
    outcome = _outcome(report, has_timed_out=was_ended or bool(_TIMED_OUT.search(output)))
    if was_ended and debug and debug[-1].startswith(_ASKING_THE_KDC):
        clues.append(_NO_KDC)
    if outcome == "stalled" and any("Cannot contact any KDC" in each for each in clues):
        outcome, said = "unproven", "Failed to authenticate using KERBEROS, for want of a KDC."
    return Login(
        outcome,
        "" if outcome == "accepted" else said,
        method[1] if method else "",
        tuple(clues),
        printable(issuer),
        printable(token_file),
    )


def _outcome(report: str, *, has_timed_out: bool) -> Outcome:
    if re.search(r"Authorized: +TRUE", report):
        return "accepted"
    if has_timed_out:
        return "stalled"
    if "AUTHENTICATE:1002" in report:  # The collector hung up, as it does when it is stopped.
        return "unknown"
    if "AUTHENTICATE:" in report or "using method ANONYMOUS" in report:
        return "unproven"
    if 'Received "DENIED"' in report or re.search(r"Authorized: +FALSE", report):
        return "denied"
    return "unknown"
