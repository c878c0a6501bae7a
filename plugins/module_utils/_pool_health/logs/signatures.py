"""The messages of HTCondor 23 to 25, and of our daemon, that health knows.

Each is matched from its first word. A pattern may capture a `subject` and a `detail`, by which
lines are counted apart, and amounts to add up. Repeats are bounded, so that time stays linear.

Left out, since sound pools log them all day: a peer that hangs up or resets, and a request for an
endpoint that has gone.
"""

from __future__ import annotations

import re
from typing import NamedTuple


class Signature(NamedTuple):
    name: str
    start: bytes  # plain text, which is much quicker to look for than the pattern
    pattern: re.Pattern[bytes]


def _message(name: str, start: str, rest: str = "") -> Signature:
    return Signature(name, start.encode(), re.compile((re.escape(start) + rest).encode()))


def _message_or_fatal(name: str, start: str, rest: str = "") -> tuple[Signature, Signature]:
    """A daemon that exits over a message puts it in quotes."""
    return _message(name, start, rest), _message(name, f'ERROR "{start}', rest)


_HOST = r"(?P<subject>[\w.-]{1,255}|\[[0-9A-Fa-f:.]{2,45}\])"
_ADDRESS = rf"<{_HOST}:(?P<detail>\d{{1,5}})[^>]{{0,900}}>"
_PEER = rf".{{0,300}}?<{_HOST}:\d"  # after words such as `startd slot1@w7 at`
_NAMED_PEER = r"\w{1,20} (?:\S{1,300}@|)(?P<subject>[\w.-]{0,254}\w)"  # `startd slot1@w7`
_NAME = r"(?P<subject>[^\s;'\"]{1,255})"
_CONNECT = "attempt to connect to "
_FAILED = rf"(?:\S{{1,255}} |){_ADDRESS} failed: "
_RETRYING = r".{0,20}Will keep trying"
_ENDPOINT = "SharedPortServer: endpoint "
_ENDPOINT_NAME = r"(?P<subject>[\w.-]{1,200})"
_LOSSES = (
    r".{0,80}, (?P<amount1>\d{1,9}) expired, (?P<amount2>\d{1,9}) left,"
    r" (?P<amount3>\d{1,9}) refused"
)
_SAFETY_LEVEL = "file descriptor safety level exceeded"
_SHARED_PORT_PROGRAM = r"\S{0,300}shared.port"

# Ordinary events, which say when a fault is over or is none.
_EVENTS = (
    _message("starting", "condor_master (CONDOR_MASTER) STARTING UP"),
    _message("starting", "condor_shared_port (CONDOR_SHARED_PORT) STARTING UP"),
    _message("port_opened", 'Started DaemonCore process "', _SHARED_PORT_PROGRAM),
    _message("port_opened", "poolnet-shared-port ", r"\S{1,80} \(pid \d{1,9}\) is serving"),
    _message("daemon_started", 'Started DaemonCore process "'),
    # A swap of ours stops the shared port daemon alone.
    _message("stopping", "Sent SIG", r"(?:TERM|QUIT) to (?!SHARED_PORT)"),
    _message("stopping", "All daemons are gone"),
    _message("starter_ended", "Starter pid ", r"\d{1,9} exited with status 0"),
    # The line before it was of another child, such as a command that the configuration runs.
    _message("no_starter", "ERROR: Starter pid ", r"\d{1,9} is not associated"),
    _message("session_rejected", "SECMAN: Server rejected our session id"),
    _message("listening", "DaemonCore: command socket at ", _ADDRESS),
    _message("ccb_registered", "CCBListener: registered with CCB server "),
    _message("token_approved", "Token request ", "(?:auto-|)approved"),
    _message("reconfigured", "Got SIGHUP.  Re-reading config files"),
    # These say why a login failed. A sound pool logs them too, of a method that it does not need.
    _message("login_broken", "AUTHENTICATE: handshake failed!"),
    _message("login_broken", "ERROR: AUTHENTICATE:", "1002:"),
    _message(
        "login_stalled",
        "condor_read(): timeout reading ",
        r"\d{1,9} bytes from (?!collector|.*<)" + _NAMED_PEER,
    ),
    _message("kerberos_error", "AUTH_ERROR: ", "(?P<detail>.{1,30})"),
    _message("kerberos_error", "Kerberos server authentication error:", "(?P<detail>.{1,30})"),
    _message("file_unsafe", "ERROR: read_secure_file(", r"(?P<subject>[^)]{1,255})\): file must "),
)

_OVERLOAD = (
    # Stock says "busy" of an endpoint that has gone, too. Only errno 11 is a full queue.
    # HTCondor 23 leaves out the "to".
    _message(
        "dropped",
        "SharedPortServer: server was busy, failed to connect ",
        r"(?:to |)(?P<subject>[\w./<>-]{1,300})[ :].{0,900}\((?:11|err=11)\)",
    ),
    _message("held", _ENDPOINT, f"{_ENDPOINT_NAME} is busy"),
    _message("still_held", _ENDPOINT, f"{_ENDPOINT_NAME} has been busy{_LOSSES}"),
    _message("released", _ENDPOINT, f"{_ENDPOINT_NAME} is free{_LOSSES}"),
    _message("query_dropped", "QueryWorker: dropping "),
    _message("hung", "ERROR: Child pid ", r"\d{1,9} appears hung! Killing it hard"),
    _message("descriptors", _SAFETY_LEVEL),
    _message("descriptors", "WARNING: cannot register TCP update ", f".{{0,900}}{_SAFETY_LEVEL}"),
    _message("descriptors", "Aborting registration of socket ", f".{{0,900}}{_SAFETY_LEVEL}"),
    _message("descriptors", "TransferQueueManager: rejecting ", f".{{0,900}}{_SAFETY_LEVEL}"),
    _message("descriptors", "Delaying delivery of ", f".{{0,900}}{_SAFETY_LEVEL}"),
    _message("descriptors", "PANIC -- OUT OF FILE DESCRIPTORS"),
    _message("descriptors", "SharedPortEndpoint: failed to ", r".{0,300}Too many open files"),
    _message("descriptors", "SharedPortServer: ", r"(?:.{0,50}: |)overloaded: out of descriptors"),
    _message("descriptors", "ERROR: SharedPort", r".{0,600}Too many open files"),
)

_CRASHES = (
    # Status 99 asks the master not to restart it.
    _message(
        "daemon_ended",
        "The ",
        r"(?P<subject>\w{1,60}) \(pid \d{1,9}\) (?:died due to|exited with status (?!0|99\b))",
    ),
    _message("starter_failed", "Starter pid ", r"\d{1,9} (?:died on signal|exited with status)"),
    _message("handoffs_died", "The process for handoffs (pid ", r"\d{1,9}\) died with "),
)

_PORTS = (
    _message(
        "range_full",
        "Sock::bindWithin - failed to bind any port within (",
        r"(?P<subject>\d{1,5} ~ \d{1,5})\)",
    ),
    _message("bind_failed", "Sock::bind failed: errno = 98 "),
    _message("bind_forbidden", "Sock::bind failed: errno = ", r"(?:13|97|99) "),
    *_message_or_fatal("listen_failed", "Failed to listen(", r"(?P<subject>\d{1,5})\) on TCP"),
    *_message_or_fatal(
        "listen_failed", "Failed to bind to UDP command port ", r"(?P<subject>\d{1,5})"
    ),
    _message("no_ad_file", "SharedPortEndpoint: did not successfully find SharedPortServer addr"),
)

# Of two patterns with one start, the first that fits counts.
_CONNECTIONS = (
    _message("timed_out", _CONNECT, _FAILED + r"timed out after (?P<amount>\d{1,6}) seconds"),
    _message("refused", _CONNECT, _FAILED + r".{0,100}errno = 111\b"),
    _message("no_local_port_yet", _CONNECT, _FAILED + r".{0,100}errno = 99\)" + _RETRYING),
    _message("no_local_port", _CONNECT, _FAILED + r".{0,100}errno = 99\)"),
    _message("connect_retried", _CONNECT, _FAILED + r".{0,120}" + _RETRYING),
    # Forbidden by this host's firewall (1, 13), or a network or host that is down or has no route.
    _message("no_route", _CONNECT, _FAILED + r".{0,100}errno = (?:1|13|100|101|110|112|113)\b"),
    _message("went_silent", "condor_read(): timeout reading ", _PEER),
    _message("went_silent", "condor_read(): read timeout during blocking read ", _PEER),
    _message("went_silent", "condor_write(): timed out writing ", _PEER),
    _message("went_silent", "condor_read() failed: ", r"(?=.{0,900}errno ?= ?11[03]\b)" + _PEER),
    _message("went_silent", "condor_write() failed: ", r"(?=.{0,900}errno ?= ?11[03]\b)" + _PEER),
    _message("went_silent", "DaemonCommandProtocol: deadline for security handshake ", _PEER),
    _message(
        "collector_silent", "condor_read(): timeout reading ", r"\d{1,9} bytes from collector"
    ),
    _message("collector_silent", "ERROR: AUTHENTICATE:", r"1006:exceeded \d{1,12} deadline"),
    _message("update_failed", "Failed to start non-blocking update to ", _ADDRESS),
    _message("update_failed", "Failed to send non-blocking update to ", _ADDRESS),
    _message("update_failed", "Failed to send update to ", _ADDRESS),
    _message("update_failed", "Skipping update to collector ", _ADDRESS),
    # A daemon goes on with other work while it sends one of these.
    _message(
        "claim_failed",
        "Failed to send REQUEST_CLAIM to ",
        r"(?!.*(?:AUTHENTICATE:|DENIED))" + _PEER,
    ),
    _message("claim_failed", "Timed out requesting claim ", _PEER),
    _message("message_unsent", "Failed to send ", r"[A-Z_]{4,40} to " + _PEER),
    _message("query_failed", "Will avoid querying collector ", rf"\S{{1,300}} {_ADDRESS}"),
    _message(
        "collector_call_failed", "ERROR: SECMAN:", rf".{{0,400}}TCP connection to collector {_NAME}"
    ),
)

_CCB = (
    _message("ccb_silent", "CCBListener: no activity from CCB server"),
    _message("ccb_failed", "CCBListener: connection to CCB server ", f"<?{_HOST}.{{0,600}} failed"),
    _message("ccb_failed", "No CCB registration was successful"),
    _message("ccb_failed", 'ERROR "CCBListener: no ccbid in registration reply'),
    _message("not_reversed", "Failed to reverse connect to ", _PEER),
    _message("not_reversed", "CCBClient: no more CCB servers to try ", _PEER),
    _message("not_reversed", "CCBClient: deadline expired for reverse connection ", _PEER),
    # A shadow that reconnects has only its worker's name.
    _message("not_reversed", "Failed to reverse connect to ", _NAMED_PEER + " via CCB"),
    _message("not_reversed", "CCBListener: failed to create reversed connection ", _PEER),
    _message("not_reversed", "CCB: reconnect request from ", _PEER + r".{0,600} has wrong IP"),
    _message("not_reversed", "CCB: refusing streaming request from ", _PEER),
)

_NAMES = (
    _message(
        "slow_dns",
        "WARNING: Saw slow DNS query, which may impact entire system: ",
        r"\w{1,20}\((?P<subject>[^)]{0,255})\) took (?P<amount>\d{1,6})",
    ),
    _message("collector_unresolved", "Can't resolve collector ", _NAME),
    _message(
        "collector_unresolved",
        "Failing attempt to update or invalidate collector ad because of missing daemon address",
        f".{{0,80}}'{_NAME}'",
    ),
    _message("host_unresolved", "init_local_hostname", f".{{0,60}} could not look up '{_NAME}'"),
    _message("host_unresolved", "condor_gethostname() failed"),
    _message("name_mismatch", "WARNING: forward resolution of ", _NAME),
    _message("name_mismatch", "IPVERIFY: unable to resolve IP address of ", _NAME),
)

_SERVER = "DC_AUTHENTICATE: "
_CALLER = r"<?\[?(?P<subject>[0-9A-Fa-f:.]{2,45}?)(?:\]?:\d{1,5}[?>]\S{0,600}|) "
# A watcher whose summary is refused says so itself, and no job needs that ad.
_NO_SUMMARY = r"(?!.{0,1400}UPDATE_AD_GENERIC)"
_DENIAL = (
    _NO_SUMMARY
    + r".{1,300}? from host (?P<subject>\S{1,45}) for (?P<detail>.{1,120}?, access level \w+):"
)
_SECURITY = (
    _message(
        "caller_unproven",
        f"{_SERVER}required authentication of ",
        # The newest error comes first. After these two, the caller had hung up or gone silent.
        _CALLER + r"failed: (?!AUTHENTICATE:100[26])"
        r"(?=.{0,900}AUTHENTICATE:100[34]|.{0,200}does not match connection)",
    ),
    _message("caller_gave_up", f"{_SERVER}required authentication of ", _CALLER),
    _message("caller_unproven", f"{_SERVER}authentication of ", _CALLER + "did not result in a "),
    _message(
        "token_limited",
        f"{_SERVER}authentication of ",
        _NO_SUMMARY + _CALLER + "was successful but ",
    ),
    _message("policies_differ", f"{_SERVER}Unable to reconcile"),
    _message("policies_differ", f"{_SERVER}No crypto methods enabled for request"),
    _message("policies_differ", f"{_SERVER}unable to generate key for request"),
    _message("policies_differ", f"{_SERVER}unable to turn on ", r".{0,30}, failing request"),
    _message("policies_differ", f"{_SERVER}Our security policy is invalid"),
    _message("policies_differ", "SECMAN: ERROR: The security policy is invalid"),
    _message("policies_differ", "SECMAN: Remote server requires encryption but provided no crypto"),
    _message("policies_differ", "SECMAN: no auth method!"),
    _message("policies_differ", 'ERROR "SECMAN: ', r"\w{1,80}=.{0,200} is invalid"),
    _message(
        "we_are_unproven",
        "SECMAN: required authentication with ",
        r"(?:[\w@ .-]{0,300}?<|\w{1,20} |)" + _HOST + r"\S{0,900} (?:.{0,300} |)failed, so abort",
    ),
    _message("methods_failed", "ERROR: AUTHENTICATE:", r"100[34]"),
    _message("methods_failed", "AUTHENTICATE: ERROR: authenticated remote host does not match"),
    _message("token_wanted", "Collector update failed; will try to get a token request"),
    _message("token_wanted", "Token requested not yet approved"),
    _message("token_wanted", "Failed to request a new token"),
    # The detail is the command and the access level. Only a caller's first denial has the reason.
    _message("denied_again", "PERMISSION DENIED to ", _DENIAL + " reason: cached result"),
    _message("denied", "PERMISSION DENIED to ", _DENIAL),
    _message(
        "denied",
        "DaemonCore: PERMISSION DENIED for ",
        rf"(?=.{{0,400}} from host <?{_HOST})\d{{1,9}} (?P<detail>\(\w{{1,80}}\))",
    ),
    _message("we_are_denied", 'SECMAN: FAILED: Received "DENIED" from server'),
    _message("we_are_denied", 'ERROR: SECMAN:2010:Received "DENIED" from server'),
    _message("server_denied", "ERROR: SECMAN:", r"\d{4}:DENIED authorization of server "),
)

_SETTING = r"(?P<subject>[A-Z][A-Z0-9_]{3,60})"
# The subject is the setting, or the name says which it is.
_NEWER_FATAL = 'ERROR "validate_network_interfaces:'
_SETTINGS = (
    _message(
        "bad_setting", "Unable to identify IP address from interfaces.  None match ", _SETTING
    ),
    *_message_or_fatal("bad_setting", "Failed to determine my IP address using ", _SETTING),
    _message(
        "bad_setting", _NEWER_FATAL, r"\d:Failed to determine my IP address using " + _SETTING
    ),
    _message("bad_protocols", _NEWER_FATAL, r"\d:ENABLE_IPV"),
    _message("bad_setting", "Failed to determine my private IP address using ", _SETTING),
    _message("bad_setting", "Failed to resolve address of ", _SETTING),
    _message("bad_setting", "failed to resolve address of ", _SETTING),
    _message("bad_setting", "Failed to convert ", _SETTING + "=.{0,255} to an IP address"),
    _message("bad_setting", "Warning: Configuration file sets '", _SETTING),
    _message("bad_setting", "ERROR: SharedPortEndpoint: full listener ", f".{{0,60}} {_SETTING}"),
    _message("bad_setting", 'ERROR "Unable to determine an appropriate ', _SETTING),
    _message("bad_socket_dir", "ERROR: SharedPortEndpoint: failed to bind to "),
    _message("bad_port_range", "get_port_range - ERROR: "),
    _message("no_collector", "Warning: Collector information was not found in the configuration"),
    *_message_or_fatal("bad_protocols", "ENABLE_IPV", r"[46] (?:is|and) "),
    _message("bad_protocols", 'ERROR "Unwilling or unable to try IPv4 or IPv6'),
    _message("bad_protocols", "Error: No protocols are enabled"),
    _message("bad_protocols", "Sock::do_connect() unable to locate address of a compatible proto"),
    _message("bad_protocols", "Asked to bind to a single ", r"\S{1,9} interface, but cannot find"),
    _message("both_private", "CCBClient: WARNING: trying to connect to "),
    _message("both_private", "CCBClient: broker ", r".{0,600} does not support CCB streaming"),
    _message("both_private", "CCB: rejecting request from ", r".{0,900} requires CCB streaming"),
)

_JOB = r"\d{1,9}\.\d{1,9} "
_PLUGIN = r".{0,900}(?:FILETRANSFER:|using protocol )"
# These are read shadow by shadow.
_JOBS = (
    _message("job_placed", "Request to run on ", r".{0,1400} was ACCEPTED"),
    _message("job_placed", "Can no longer talk to condor_starter <"),
    _message("job_placed", "Job ", _JOB + "is being evicted from "),
    _message("job_cut_off", "locateStarter(): "),
    _message("job_reconnected", "Reconnect SUCCESS"),
    _message("job_lost", "Reconnect FAILED: ", "(?!This job cannot|Reconnect is not supported)"),
    _message("shadow_ended", "condor_shadow (condor_SHADOW) pid "),
    _message("transfer_failed", "Job ", _JOB + "going into Hold state " + _PLUGIN),
    *_message_or_fatal("transfer_failed", "Error from ", _PLUGIN),
    *(
        _message("transfer_failed", start, _PLUGIN)
        for start in (
            *("DoUpload: ", "DoDownload: ", "Failed to transfer files:"),
            *("Transfer input files failure", "Transfer output files failure"),
        )
    ),
)

SIGNATURES = (
    *_JOBS,
    _message("shadow_stayed_away", "No reconnect from shadow for "),
    *(_EVENTS + _OVERLOAD + _CRASHES + _PORTS + _CONNECTIONS),
    *(_CCB + _NAMES + _SECURITY + _SETTINGS),
)
OF_JOBS = frozenset(each.name for each in _JOBS)
EVENTS = frozenset(each.name for each in _EVENTS) | (OF_JOBS - {"job_lost", "transfer_failed"})
# All that a starter has to say. Its log also has a job's arguments, which may hold line breaks.
OF_STARTERS = frozenset(
    {each.name for each in _CONNECTIONS + _NAMES + _SECURITY}
    | {"range_full", "bind_failed", "no_ad_file", "not_reversed"}
    | {"shadow_stayed_away", "transfer_failed"}
)
