"""Logins that failed or were denied, in the words of HTCondor 23."""

import re
import time

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logins import access
from sample_fleet import check_health, logs_request

START = 1_700_000_000
CM, CALLER = "<192.0.2.10:9618>", "192.0.2.30"
UNPROVEN = (
    "SECMAN: required authentication with collector cm?sock=collector failed, so aborting command"
    " UPDATE_STARTD_AD."
)
FAILED = "AUTHENTICATE:1003:Failed to authenticate with any method"
USING = "|AUTHENTICATE:1004:Failed to authenticate using "
WANTS_TOKEN = "Collector update failed; will try to get a token request for trust domain cm, id"
UNAPPROVED = "Token requested not yet approved; please ask collector cm admin to approve request"
UPDATE = f"Failed to start non-blocking update to {CM}."
STARTED = "DaemonCore: command socket at <192.0.2.21:9618?sock=startd_7_1aef>"
RECONFIGURED = "Got SIGHUP.  Re-reading config files."
TOKEN = "/etc/condor/tokens.d/condor"
OWNER = f"ERROR: read_secure_file({TOKEN}): file must be owned by uid 0, was uid 100"
MODE = f"ERROR: read_secure_file({TOKEN}): file must not be readable by others, had perms 100644"
NO_KDC = "AUTH_ERROR: Cannot contact any KDC for requested realm"
STALLED = "ERROR: AUTHENTICATE:1006:exceeded 1700000020 deadline during authentication"
OFTEN = range(0, 300, 20)


def refused(*methods):
    return (
        UNPROVEN,
        f"ERROR: {FAILED}{''.join(USING + each for each in methods)}",
        WANTS_TOKEN,
        UPDATE,
    )


def denied(identity, level="ADVERTISE_STARTD", address=CALLER):
    return (
        f"PERMISSION DENIED to {identity} from host {address} for command 0 (UPDATE_STARTD_AD),"
        f" access level {level}: reason: {level} authorization policy contains no matching ALLOW"
    )


def at(seconds, *messages):
    return [(second, message) for second in seconds for message in messages]


def faults(folder, lines, log="StartLog"):
    (folder / log).write_text(
        "".join(
            f"{time.strftime('%m/%d/%y %T', time.localtime(START + second))} {message}\n"
            for second, message in sorted(lines, key=lambda line: line[0])
        )
    )
    found = check_health(logs_request(folder))["findings"]
    return [each for each in found if each["severity"] != "info"]


@pytest.mark.parametrize(
    ("lines", "cause", "fix"),
    [
        ([OWNER, *refused("FS")], "its owner is uid 100", f"chown 0 {TOKEN}"),
        ([MODE, *refused("FS")], "others may read it", f"chmod 600 {TOKEN}"),
        ([NO_KDC, *refused("KERBEROS", "FS")], "No KDC answers", "Start the KDC"),
        ([NO_KDC, UNPROVEN, STALLED + USING + "KERBEROS", UPDATE], "No KDC", "Start the KDC"),
        (["AUTH_ERROR: Decrypt integrity check failed", *refused("KERBEROS")], "stale", "ktadd"),
        (["AUTH_ERROR: Preauthentication failed", *refused("KERBEROS")], "stale", "ktadd"),
        (["AUTH_ERROR: No such file or directory", *refused("KERBEROS")], "is missing", "ktadd"),
        (["AUTH_ERROR: Clock skew too great", *refused("KERBEROS")], "clock", "chrony"),
    ],
)
def test_the_cause_that_the_log_gives_is_told(tmp_path, lines, cause, fix):
    [finding] = faults(tmp_path, at([0], *lines))
    assert finding["id"] == "authentication_failed"
    assert cause in finding["summary"]
    assert fix in finding["fix"]


def test_a_method_that_is_only_tried_by_default_is_not_blamed(tmp_path):
    lines = ["AUTH_ERROR: No such file or directory", *refused("KERBEROS", "IDTOKENS", "FS")]
    [finding] = faults(tmp_path, at([0], *lines))
    assert "is missing" not in finding["summary"]


def test_a_clue_without_a_failure_is_no_fault(tmp_path):
    assert faults(tmp_path, at(OFTEN, OWNER, NO_KDC)) == []


@pytest.mark.parametrize("method", ["SSL", "KERBEROS", "MUNGE", "FS"])
def test_a_pool_without_tokens_hears_of_none(tmp_path, method):
    [finding] = faults(tmp_path, at(OFTEN, *refused(method, "FS"), UNAPPROVED))
    assert not re.search("token|signing|same host", finding["summary"] + finding["fix"], re.I)


DENIAL = 'ERROR: SECMAN:2010:Received "DENIED" from server for user ssl@unmapped using method SSL.'
FAULTS = {
    "our login": refused("SSL"),
    "our denial": (DENIAL, WANTS_TOKEN, UPDATE),
    "a caller's login": (f"DC_AUTHENTICATE: required authentication of {CALLER} failed: {FAILED}",),
    "a caller's denial": (denied("condor@site", "DAEMON"),),
    "a server's denial": ("ERROR: SECMAN:2009:DENIED authorization of server 'a@b/::1' (I am",),
    "other policies": ("DC_AUTHENTICATE: Unable to reconcile!",),
}  # fmt: skip


@pytest.mark.parametrize("mend", [STARTED, RECONFIGURED])
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_over_after_a_restart_or_a_reconfig_unless_it_comes_back(tmp_path, name, mend):
    lines = at(OFTEN, *FAULTS[name]) + at([285], mend)
    assert faults(tmp_path, lines) == []
    assert len(faults(tmp_path, lines + at([300], *FAULTS[name]))) == 1


def test_a_denial_that_seems_older_than_a_reconfig_still_gives_the_reason_of_its_repeats(tmp_path):
    line = denied("condor@site").partition(" reason: ")[0]
    first = f"{line} reason: ADVERTISE_STARTD authorization policy contains no matching ALLOW entry"
    repeat = (
        f"{line} reason: cached result for ADVERTISE_STARTD; see first case for the full reason"
    )
    lines = at([0], f"{first}, hostname size = 0") + at([1], RECONFIGURED) + at(OFTEN[1:], repeat)
    [finding] = faults(tmp_path, lines, "CollectorLog")
    assert "/etc/hosts" in finding["fix"]


def test_the_start_of_another_shadow_mends_nothing(tmp_path):
    assert faults(tmp_path, at(OFTEN, DENIAL) + at([290], STARTED), "ShadowLog")


@pytest.mark.parametrize("name", ["our login", "our denial"])
def test_a_mended_fault_explains_no_later_one(tmp_path, name):
    lines = at(OFTEN, *FAULTS[name]) + at([290], STARTED) + at([400, 500], UPDATE)
    [finding] = faults(tmp_path, lines)
    assert finding["id"] == "collector_unreachable"


def test_a_new_fault_is_told_without_the_cause_of_a_mended_one(tmp_path):
    lines = at([0], OWNER, *refused("FS")) + at([50], STARTED) + at([99], *refused("IDTOKENS"))
    [finding] = faults(tmp_path, lines)
    assert "uid" not in finding["summary"]


BROKEN_OFF = (
    "AUTHENTICATE: handshake failed!",
    UNPROVEN,
    f"ERROR: AUTHENTICATE:1002:Failure performing handshake{USING}IDTOKENS",
    UPDATE,
)


@pytest.mark.parametrize("seconds", [[0], [0, 200]])
def test_a_login_that_was_broken_off_is_no_failure_to_authenticate(tmp_path, seconds):
    found = faults(tmp_path, at(seconds, *BROKEN_OFF))
    assert "authentication_failed" not in [each["id"] for each in found]


def test_nor_is_one_to_a_stalled_peer_that_the_log_only_names(tmp_path):
    silence = "condor_read(): timeout reading 5 bytes from negotiator cm."
    login = "SECMAN: required authentication with negotiator cm failed, so aborting command X."
    assert faults(tmp_path, at([0], silence, login), "SchedLog") == []


def test_a_peer_that_hangs_up_in_every_login_is_not_blamed_on_a_credential(tmp_path):
    [finding] = faults(tmp_path, at(OFTEN, *BROKEN_OFF))
    assert "hung up" in finding["fix"]


SHARED_BY_STRANGERS = [
    *("ssl@unmapped", "scitokens@unmapped", "gsi@unmapped", "kerberos@unmappeduser"),
    *("unauthenticated@unmapped", "unauthenticated user", "anonymous@site"),
    "CONDOR_ANONYMOUS_USER@CONDOR_ANONYMOUS_USER",
]
CHOSEN_BY_A_STRANGER = [
    *(
        "*",
        "*@*",
        "a@*",
        "*@site",
        "a@site,*",
        "a@site *",
        "a@site/*",
        "+admins@site",
        "a@site`id`",
    ),
    *("$(ALLOW_READ)@site", "a@site\\", "ä@site", "a@site/198.51.100.6"),
    "a@site from host 198.51.100.6 for command 0 (UPDATE_STARTD_AD), access level DAEMON: x",
]
PLAIN = ["condor@site", "condor_pool@site.example", "alice.b@site"]
LEVELS = ["ADVERTISE_STARTD", "DAEMON", "NEGOTIATOR", "WRITE", "READ"]


def denials_of(identity, address):
    """Each way in which a denial is logged, with the one list that may change."""
    for level in LEVELS:
        yield denied(identity, level, address), level
    server = f"'{identity}/{address}' (I am acting as the client): reason: none."
    yield f"ERROR: SECMAN:2009:DENIED authorization of server {server}", "CLIENT"
    yield DENIAL.replace("ssl@unmapped", identity), ""


@pytest.mark.parametrize(
    ("identity", "address"),
    [(each, CALLER) for each in SHARED_BY_STRANGERS + CHOSEN_BY_A_STRANGER + PLAIN]
    + [(each, "2001:db8::7") for each in ("condor@site", "unauthenticated user")],
)
def test_no_fix_admits_anybody_but_the_caller_that_it_names(tmp_path, identity, address):
    narrowest = address if ":" in address else f"{address}/31"
    for line, level in denials_of(identity, address):
        [finding] = faults(tmp_path, at(OFTEN, line), "CollectorLog")
        fix = finding["fix"]
        entries = set(re.findall(r"`(.*?)`", fix))
        if identity in PLAIN and level:
            assert entries == {f"{identity}/{narrowest}"}, fix
        else:
            assert entries <= {narrowest}, fix
            assert not entries or "Only if this pool admits by host" in fix
            assert identity not in fix
        changed = set(re.findall(r"(?<!\$\()ALLOW_(\w+)", fix))
        assert changed == ({level} if entries else set()), fix


@pytest.mark.parametrize(
    ("version", "entry"),
    [
        ("23.9.6", "192.0.2.30/31"),
        ("24.0.2", "192.0.2.30/31"),
        ("24.0.3", "192.0.2.31"),
        ("23.0.9", "192.0.2.31"),
    ],
)
def test_a_single_address_is_advised_only_where_htcondor_takes_it_for_one(version, entry):
    caller, credentials = access.Caller("a@b", "192.0.2.31"), access.Credentials(version=version)
    assert f"`a@b/{entry}`" in access.admission_fix([caller], ["DAEMON"], "here", credentials)


@pytest.mark.parametrize("line", [denied("ssl@unmapped"), DENIAL])
def test_a_map_file_that_matches_nobody_is_named(tmp_path, line):
    [finding] = faults(tmp_path, at(OFTEN, line))
    assert "CERTIFICATE_MAPFILE" in finding["fix"]
    assert "ALLOW_" not in finding["fix"]
