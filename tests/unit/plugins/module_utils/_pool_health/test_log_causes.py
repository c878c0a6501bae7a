"""Logs of faults and of ordinary life, written from HTCondor's format strings."""

import re
import time

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.signatures import (
    SIGNATURES,
)
from sample_fleet import check_health

START = 1_700_000_000
HERE = "<192.0.2.21:9618?addrs=192.0.2.21-9618&noUDP&sock=master_7_1aef>"
CM = "<192.0.2.10:9628?alias=cm.example.net>"
PEER = "<192.0.2.30:9618?sock=startd_9_2b>"
STARTS = ["** condor_master (CONDOR_MASTER) STARTING UP", f"DaemonCore: command socket at {HERE}"]
OPENS = 'Started DaemonCore process "/usr/libexec/condor/condor_shared_port", pid and pgroup = 8'
NO_AD = "SharedPortEndpoint: did not successfully find SharedPortServer address. Will retry in 60s."
UPDATE = f"Failed to start non-blocking update to {CM}."
IN_USE = "Sock::bind failed: errno = 98 Address already in use"
LISTEN = "Failed to listen(9620) on TCP/IPv6 command socket. Does this computer have IPv6 support?"
NO_PORT = "Cannot assign requested address (connect errno = 99)."
AGAIN = "  Will keep trying for 20 total seconds (19 to go)."
METHODS = (
    "AUTHENTICATE:1003:Failed to authenticate with any method|AUTHENTICATE:1004:Failed to"
    " authenticate using SSL|AUTHENTICATE:1004:Failed to authenticate using PASSWORD"
)
UNPROVEN = (
    "SECMAN: required authentication with collector cm.example.net failed, so aborting command"
    " UPDATE_MASTER_AD."
)
NO_METHOD = "ERROR: AUTHENTICATE:1003:Failed to authenticate with any method"
SILENCE = "condor_read(): timeout reading 5 bytes from collector cm.example.net."
DENIED = 'Received "DENIED" from server for user condor@example.net using method PASSWORD.'
NO_MATCH = (
    "authorization policy contains no matching ALLOW entry for this request; identifiers used for"
    " this host: 192.0.2.30, hostname size = {}, original ip address = 192.0.2.30"
)
SAFETY = "file descriptor safety level exceeded:  limit 819,  registered socket count 815,  fd 820"


def connect(address, reason="Connection refused (connect errno = 111)."):
    return f"attempt to connect to {address} failed: {reason}"


def denied(user, command, level, reason=None):
    return (
        f"PERMISSION DENIED to {user} from host 192.0.2.30 for command 7 ({command}), access level"
        f" {level}: reason: {level} {reason or NO_MATCH.format(1)}"
    )


def at(seconds, *messages):
    """The messages at each of these seconds."""
    return [(second, message) for second in seconds for message in messages]


def diagnose(folder, **logs):
    return health_of(folder, **logs)["findings"]


def health_of(folder, **logs):
    for name, lines in logs.items():
        (folder / name).write_text(
            "".join(
                f"{time.strftime('%m/%d/%y %T', time.localtime(START + second))} {message}\n"
                for second, message in sorted(lines, key=lambda line: line[0])
            )
        )
    unset = dict.fromkeys(("condor_config", "since", "nat_idle_timeout", "until", "job"))
    return check_health(unset | {"log_dir": str(folder), "fail_on": "never"})


def faults(findings):
    return [f"{each['id']}:{each['severity']}" for each in findings if each["severity"] != "info"]


# Each of these raises its finding when it keeps coming.
MESSAGES = {
    "collector_unreachable": [
        UPDATE,
        f"Failed to send non-blocking update to {CM}.",
        f"Failed to send update to {CM}.",
        f"Skipping update to collector {CM} which has timed out in the past",
        f"Will avoid querying collector cm.example.net {CM} for 3600s if an alternative succeeds.",
    ],
    "peer_unreachable": [
        connect(PEER),
        connect(PEER, "Network is unreachable (connect errno = 101)." + AGAIN),
        connect("w7 <[2001:db8::7]:9618>", "Operation not permitted (connect errno = 1)."),
        f"condor_read(): timeout reading 5 bytes from startd slot1@w7 {PEER}.",
        f"condor_read(): read timeout during blocking read from {PEER}",
        f"condor_write(): timed out writing 65536 bytes to daemon at {PEER}",
        ("condor_read() failed: recv(fd=9) returned -1, errno = 110 Connection timed out, reading 5"
        f" bytes from {PEER}."),
        f"condor_write() failed: send() 80 bytes to {PEER} returned -1, timeout=20, errno=113 No.",
        f"DaemonCommandProtocol: deadline for security handshake with {PEER} has expired.",
        f"Failed to reverse connect to startd at {PEER} via CCB.",
        f"CCBClient: no more CCB servers to try for requesting reversed connection to {PEER}; giv",
        f"CCBClient: deadline expired for reverse connection to {PEER}.",
        f"CCBListener: failed to create reversed connection for request id 4 to {PEER}: failed",
        f"CCB: reconnect request from target daemon {PEER} with ccbid 4 has wrong IP! (expected",
        f"CCB: refusing streaming request from {PEER}: at the streaming session limit",
    ],
    "ccb_unregistered": [
        "No CCB registration was successful, but CCB_REQUIRED_TO_START was true; exiting.",
        'ERROR "CCBListener: no ccbid in registration reply: x" at line 9 in file ccb_listener.cpp',
    ],
    "port_taken": [
        LISTEN,
        f'ERROR "{LISTEN}" at line 9 in file daemon_core.cpp',
        "Failed to bind to UDP command port 9618.",
        'ERROR "Failed to bind to UDP command port 9618." at line 9 in file daemon_core.cpp',
    ],
    "ports_exhausted": [connect(PEER, NO_PORT + AGAIN)],
    "ad_file_wrong": [NO_AD],
    "descriptors_low": [
        f"WARNING: cannot register TCP update socket from {PEER}: {SAFETY}",
        f"Aborting registration of socket {PEER} handler: {SAFETY}",
        f"TransferQueueManager: rejecting {PEER} to avoid overload: {SAFETY}",
        f"Delaying delivery of ALIVE to {PEER}, because {SAFETY}",
        "SharedPortEndpoint: failed to open /var/lock/condor/shared_port_ad: Too many open files",
        "ERROR: SharedPortEndpoint: failed to open listener socket: Too many open files",
        "SharedPortServer: overloaded: out of descriptors at a limit of 64, shedding clients",
    ],
    "name_unresolved": [
        "Can't resolve collector cm.example.net; skipping update",
        ("Failing attempt to update or invalidate collector ad because of missing daemon address"
        " (probably an unresolved hostname; daemon name is 'cm.example.net')."),
        "init_local_hostname_impl: ipv6_getaddrinfo() could not look up 'w7': Name not known (-2).",
        "condor_gethostname() failed. Cannot initialize local hostname, ip address, FQDN.",
    ],
    "authentication_failed": [
        f"DC_AUTHENTICATE: required authentication of 2001:db8::7 failed: {METHODS}",
        "DC_AUTHENTICATE: required authentication of 192.0.2.30 failed: AUTHENTICATE:1002:Failure",
        ("DC_AUTHENTICATE: authentication of <192.0.2.30:40100> did not result in a valid mapped"
        " user name, which is required for this command (1112 QMGMT_WRITE_CMD), so aborting."),
        "DC_AUTHENTICATE: Unable to reconcile!",
        "DC_AUTHENTICATE: No crypto methods enabled for request from <192.0.2.30:40100>.",
        "DC_AUTHENTICATE: unable to generate key for request from <192.0.2.30:40100> - no crypto",
        "DC_AUTHENTICATE: unable to turn on encryption, failing request from <192.0.2.30:40100>.",
        "DC_AUTHENTICATE: Our security policy is invalid!",
        "SECMAN: ERROR: The security policy is invalid.",
        "SECMAN: Remote server requires encryption but provided no crypto method to use.",
        "SECMAN: no auth method!, failing.",
        'ERROR "SECMAN: SEC_DEFAULT_INTEGRITY=maybe is invalid!" at line 9 in file secman.cpp',
        UNPROVEN,
        f"SECMAN: required authentication with daemon at {PEER} failed, so aborting command ALIVE.",
        f"ERROR: {METHODS}",
        "AUTHENTICATE: ERROR: authenticated remote host does not match connection address (a vs b)",
        "Collector update failed; will try to get a token request for trust domain p, identity (d)",
        "Token requested not yet approved; please ask collector cm admin to approve request ID 4.",
        "Failed to request a new token: DAEMON:1:failed to start command",
    ],
    "permission_denied": [
        denied("condor@example.net", "REQUEST_CLAIM", "DAEMON"),
        denied("alice@example.net", "QMGMT_WRITE_CMD", "WRITE"),
        ("DaemonCore: PERMISSION DENIED for 442 (REQUEST_CLAIM) via TCP (unauthenticated) from host"
        " <192.0.2.30:40100> (access level DAEMON)"),
        f"SECMAN: FAILED: {DENIED}",
        f"ERROR: SECMAN:2010:{DENIED}",
        "ERROR: SECMAN:2009:DENIED authorization of server 'x@y/192.0.2.30' (I am acting as the",
        ("DC_AUTHENTICATE: authentication of <192.0.2.30:40100> was successful but resulted in a"
        " limited authorization which did not include this command (0 UPDATE_STARTD_AD), so abort"),
    ],
    "setting_unusable": [
        "Unable to identify IP address from interfaces.  None match NETWORK_INTERFACE=eth7. Prob",
        "Failed to determine my IP address using NETWORK_INTERFACE=eth7",
        'ERROR "Failed to determine my IP address using NETWORK_INTERFACE=eth7" at line 9',
        ('ERROR "validate_network_interfaces:2:Failed to determine my IP address using'
        ' NETWORK_INTERFACE=eth7" at line 9'),
        'ERROR "validate_network_interfaces:1:ENABLE_IPV4 and ENABLE_IPV6 are both false." at',
        "Failed to determine my private IP address using PRIVATE_NETWORK_INTERFACE=ib0",
        "Failed to resolve address of TCP_FORWARDING_HOST=nat.example.net",
        "failed to resolve address of TCP_FORWARDING_HOST=nat.example.net",
        "Failed to convert NETWORK_INTERFACE=eth7 to an IP address.",
        "Warning: Configuration file sets 'COLLECTOR_HOST=:9618'.  This does not look like a valid",
        ("ERROR: SharedPortEndpoint: full listener socket name is too long. Consider changing"
        " DAEMON_SOCKET_DIR to avoid this: /long"),
        'ERROR "Unable to determine an appropriate DAEMON_SOCKET_DIR to use." at line 9',
        "ERROR: SharedPortEndpoint: failed to bind to /run/sock/schedd_7_1aef: Permission denied",
        "get_port_range - ERROR: LOWPORT defined but no HIGHPORT.",
        "Warning: Collector information was not found in the configuration file. ClassAds will not",
        "ENABLE_IPV6 is TRUE, but no IPv6 address was detected.",
        'ERROR "ENABLE_IPV4 and ENABLE_IPV6 are both false." at line 9',
        'ERROR "Unwilling or unable to try IPv4 or IPv6.  Check the settings ENABLE_IPV4" at line',
        "Error: No protocols are enabled, unable to BindAnyLocalCommandPort!",
        "Sock::do_connect() unable to locate address of a compatible protocol in Sinful string",
        "Asked to bind to a single IPv6 interface, but cannot find a suitable interface",
        f"CCBClient: WARNING: trying to connect to {PEER} via CCB, but this appears to be a conn",
        f"CCBClient: broker {CM} does not support CCB streaming mode, which is required to reach",
        f"CCB: rejecting request from {PEER} for ccbid 4: it requires CCB streaming mode, which is",
    ],
}  # fmt: skip
OFTEN = range(0, 300, 20)


@pytest.mark.parametrize(
    ("expected", "message"), [(id_, each) for id_, group in MESSAGES.items() for each in group]
)
def test_a_message_that_keeps_coming(tmp_path, expected, message):
    [finding] = diagnose(tmp_path, SchedLog=at(OFTEN, message))
    assert (finding["id"], finding["evidence"]["lines"]) == (expected, len(OFTEN))
    assert finding["severity"] != "info"


def test_no_message_counts_inside_a_jobs_arguments(tmp_path):
    messages = [each for group in MESSAGES.values() for each in group]
    lines = at(OFTEN, *(f"About to exec /bin/echo {each}" for each in messages))
    assert diagnose(tmp_path, ShadowLog=lines) == []


def test_a_header_cannot_swallow_the_start_of_a_message():
    assert all(each.start[:1].isalpha() for each in SIGNATURES)


REFUSED_UPDATE = [connect(CM), "ERROR: SECMAN:2003:TCP connection to collector cm failed.", UPDATE]
CCB_LOST = "CCBListener: connection to CCB server 192.0.2.10:9628 failed; will try to reconnect"
OWN_UPDATE = [connect(HERE), f"Failed to start non-blocking update to {HERE}."]
ORDINARY = {
    "a start": {"MasterLog": at([0], *STARTS, NO_AD, OPENS)},
    "a start each minute": {"MasterLog": at([0, 60, 120], *STARTS, NO_AD, OPENS)},
    "two replacements of the shared port daemon": {
        "MasterLog": at([-999], *STARTS) + at([5, 305], OPENS),
        "ShadowLog": at([1, 2, 301, 302], NO_AD, connect(HERE)),
        "SchedLog": at([2, 302], *OWN_UPDATE),
    },
    "a restart of the collector": {"StartLog": at([0, 5, 30], *REFUSED_UPDATE)},
    "a restart of the collector each day": {"StartLog": at(range(0, 10**7, 86400), UPDATE)},
    "a restart of the broker": {
        "SharedPortLog": at([0], CCB_LOST) + at([60], "CCBListener: registered with CCB server cm")
    },
    "a restart of a worker": {"ShadowLog": at(range(20), connect(PEER))},
    "a port that was soon free": {"MasterLog": at([0], IN_USE, LISTEN) + at([10], OPENS)},
    "a retry for a port": {"a.dagman.out": at([0], connect(PEER, NO_PORT + AGAIN))},
    "a route retried": {"SchedLog": at([0], connect(PEER, "No (connect errno = 101)." + AGAIN))},
    "one slow lookup": {
        "SchedLog": at([0], "WARNING: Saw slow DNS query, which may impact entire system: "
                       "getnameinfo(192.0.2.30) took 2.100000 seconds.")
    },
    "a name that only differs": {
        "SchedLog": at(OFTEN, "WARNING: forward resolution of w7 doesn't match 192.0.2.30!",
                       "IPVERIFY: unable to resolve IP address of old.example.net")
    },
    "a user's condor_off": {
        "MasterLog": at(OFTEN, denied("alice@example.net", "DAEMONS_OFF", "ADMINISTRATOR"))
    },
    "a user's condor_submit": {"SchedLog": at([0, 9], denied("bob@x", "QMGMT_WRITE_CMD", "WRITE"))},
    "condor_ping": {"CollectorLog": at(OFTEN, denied("bob@x", "DC_NOP_DAEMON", "DAEMON"))},
    "a user's mistyped pool": {"ToolLog": at(OFTEN, "Can't resolve collector cn; skipping")},
    "a user here with no credential": {
        "SchedLog": at([0], STARTS[1], "DC_AUTHENTICATE: required authentication of 192.0.2.21"
                       f" failed: {METHODS}")
    },
    "a token that was approved": {
        "MasterLog": at([0, 5], UNPROVEN, UPDATE) + at([10], "Token request auto-approved.")
    },
    "a collector that stalled in a login": {"CollectorLog": at([0], SILENCE, UNPROVEN, NO_METHOD)},
    "a peer that stalled in a login": {
        "SchedLog": at([0], f"condor_read(): timeout reading 5 bytes from startd {PEER}.",
                       f"SECMAN: required authentication with startd {PEER} failed, so aborting",
                       f"ERROR: {METHODS}")
    },
    "peers that hang up": {
        "SchedLog": at(
            OFTEN,
            "condor_read() failed: recv(fd=9) returned -1, errno = 104 Connection reset by peer,"
            f" reading 5 bytes from {PEER}.",
            f"DaemonCore: Can't receive command request from {PEER} (perhaps a timeout?)",
            f"DC_AUTHENTICATE: attempt to open invalid session a:1:2, failing; requested by {PEER}",
        )
    },
    "a setting that was mended": {
        "MasterLog": at([0], "get_port_range - ERROR: invalid port range (9,1)") + at([99], *STARTS)
    },
}  # fmt: skip


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_life_is_no_fault(tmp_path, name):
    assert faults(diagnose(tmp_path, **ORDINARY[name])) == []


def test_a_start_leaves_no_finding_at_all(tmp_path):
    assert diagnose(tmp_path, **ORDINARY["a start"]) == []


def test_a_start_excuses_no_failure_to_reach_another_host(tmp_path):
    found = diagnose(tmp_path, MasterLog=at([0, 300], *STARTS, OPENS, *REFUSED_UPDATE))
    assert faults(found) == ["collector_unreachable:critical"]


def test_old_restarts_do_not_hide_an_outage(tmp_path):
    seconds = [*range(0, 10**7, 86400), 10**7 + 86400, 10**7 + 86700]
    found = diagnose(tmp_path, StartLog=at(seconds, *REFUSED_UPDATE))
    assert faults(found) == ["collector_unreachable:critical"]


@pytest.mark.parametrize(
    ("reason", "symptom", "advice"),
    [
        ([connect(CM)], "refuses connections", "COLLECTOR_HOST"),
        ([connect(CM, "timed out after 20 seconds.")], "does not answer", "firewall"),
        ([], "does not take this host's updates", "CollectorLog"),
    ],
)
def test_a_lost_collector_is_one_finding_with_its_reason(tmp_path, reason, symptom, advice):
    lines = at([0, 300], *reason, UPDATE)
    [finding] = diagnose(tmp_path, StartLog=lines, SharedPortLog=at([9], CCB_LOST))
    assert f"at 192.0.2.10:9628 {symptom}" in finding["summary"]
    assert advice in finding["fix"]
    assert [each["id"] for each in finding["echoes"]] == ["ccb_unregistered"]


@pytest.mark.parametrize(
    ("cause", "lines"),
    [
        ("authentication_failed", [UNPROVEN, f"ERROR: {METHODS}"]),
        ("permission_denied", [f"SECMAN: FAILED: {DENIED}", "Token requested not yet approved; "]),
        ("port_taken", [IN_USE, LISTEN]),
        ("setting_unusable", ["failed to resolve address of TCP_FORWARDING_HOST=nat.example.net"]),
    ],
)
def test_updates_that_are_turned_away_are_an_echo(tmp_path, cause, lines):
    [finding] = diagnose(tmp_path, MasterLog=at([0, 300], *lines, UPDATE))
    assert (finding["id"], finding["severity"]) == (cause, "critical")
    assert [each["id"] for each in finding["echoes"]] == ["collector_unreachable"]


@pytest.mark.parametrize(
    "logs",
    [
        {"MasterLog": at([0], UNPROVEN, NO_METHOD), "SchedLog": at([0], SILENCE)},
        {"MasterLog": at([0], f"condor_read(): timeout reading 5 bytes from {PEER}.", UNPROVEN)},
        {"MasterLog": at([0], SILENCE) + at([20], UNPROVEN, NO_METHOD)},
        {"MasterLog": at([0, 20], UNPROVEN, NO_METHOD) + at([20], SILENCE)},
    ],
)
def test_a_stall_excuses_no_other_failed_login(tmp_path, logs):
    [finding] = diagnose(tmp_path, **logs)
    assert faults([finding]) == ["authentication_failed:critical"]
    assert "credential" in finding["fix"]


def test_logins_that_keep_stalling_are_not_blamed_on_a_credential(tmp_path):
    [finding] = diagnose(tmp_path, MasterLog=at(OFTEN, SILENCE, UNPROVEN, NO_METHOD))
    assert faults([finding]) == ["authentication_failed:critical"]
    assert "timed out" in finding["fix"]
    assert "credential" not in finding["fix"]


@pytest.mark.parametrize(
    ("login", "is_in_doubt"),
    [([], True), ([SILENCE, UNPROVEN, NO_METHOD], True), ([UNPROVEN], False), ([NO_METHOD], False)],
)
def test_only_a_refused_login_explains_an_update_that_failed_once(tmp_path, login, is_in_doubt):
    result = health_of(tmp_path, MasterLog=at([0], *login, UPDATE))
    assert ("Whether the collector is back" in str(result["unchecked"])) == is_in_doubt
    assert bool(faults(result["findings"])) != is_in_doubt


def test_a_taken_port_is_one_finding(tmp_path):
    master = at([0], *STARTS, NO_AD) + at([0, 13, 30], IN_USE, LISTEN) + at([60, 120], NO_AD)
    [finding] = diagnose(tmp_path, MasterLog=master + at([50, 350], *OWN_UPDATE))
    assert (finding["id"], finding["evidence"]["port"]) == ("port_taken", 9620)
    assert {each["id"] for each in finding["echoes"]} == {"ad_file_wrong", "collector_unreachable"}


def test_a_forbidden_port_is_not_a_taken_one(tmp_path):
    lines = at([0], "Sock::bind failed: errno = 13 Permission denied", LISTEN)
    assert faults(diagnose(tmp_path, MasterLog=lines)) == ["setting_unusable:critical"]


def test_a_failed_authentication_names_the_peer_and_only_the_methods_tried(tmp_path):
    line = f"DC_AUTHENTICATE: required authentication of 192.0.2.30 failed: {METHODS}"
    [finding] = diagnose(tmp_path, SchedLog=at([0], line))
    assert finding["summary"].startswith("192.0.2.30 could not authenticate")
    assert finding["summary"].endswith("failed: SSL, PASSWORD.")
    assert "SEC_PASSWORD_FILE" in finding["fix"]
    assert "token" not in finding["fix"]


@pytest.mark.parametrize(
    ("reason", "change", "blames_dns"),
    [
        (NO_MATCH.format(0), "/192.0.2.30/31` to ALLOW_ADVERTISE_MASTER", True),
        (NO_MATCH.format(1), "/192.0.2.30/31` to ALLOW_ADVERTISE_MASTER", False),
        ("authorization policy denies IP address 192.0.2.30", "of DENY_ADVERTISE_MASTER", False),
    ],
)
def test_a_denial_names_what_to_change(tmp_path, reason, change, blames_dns):
    line = denied("condor@example.net", "UPDATE_MASTER_AD", "ADVERTISE_MASTER", reason)
    cached = re.sub("reason: .*", "reason: cached result for ADVERTISE_MASTER; see first", line)
    [finding] = diagnose(tmp_path, CollectorLog=at([0], line) + at([1, 2], cached))
    assert "denied ADVERTISE_MASTER access to 192.0.2.30" in finding["summary"]
    assert change in finding["fix"]
    assert ("no name" in finding["summary"], "DNS" in finding["fix"]) == (blames_dns, blames_dns)


@pytest.mark.parametrize(
    ("line", "blames_a_range"),
    [
        (connect(PEER, NO_PORT), False),
        (IN_USE, False),
        ("Sock::bindWithin - failed to bind any port within (9600 ~ 9700)", True),
    ],
)
def test_lowport_is_blamed_only_on_a_sign_of_it(tmp_path, line, blames_a_range):
    [finding] = diagnose(tmp_path, ShadowLog=at([0], line))
    assert ("LOWPORT" in finding["fix"]) == blames_a_range


def test_clients_that_only_waited_are_not_counted_as_lost(tmp_path):
    line = "SharedPortServer: endpoint collector is busy, holding its clients: 1 waiting"
    [finding] = diagnose(tmp_path, SharedPortLog=at([0], line))
    assert finding["severity"] == "info"
    assert "no service" not in finding["summary"]
