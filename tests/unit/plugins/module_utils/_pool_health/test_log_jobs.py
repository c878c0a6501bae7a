"""Logs of jobs that were lost, cut off, held or refused, in the formats of HTCondor's own."""

import time

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs import shadows
from sample_fleet import check_health, logs_request

START = 1_700_000_000
SLOT = "slot1_2@n4.example.net"
DIRECT = "<192.0.2.44:9618?alias=n4.example.net&sock=startd_9_2b1c>"
BROKERED = "<10.1.0.4:4100?CCBID=192.0.2.10:9618%3falias%3dcm.example.net#7&alias=n4.example.net>"
PLACED = f"Request to run on {SLOT} {DIRECT} was ACCEPTED"
TIMED_OUT = "attempt to connect to <192.0.2.44:9618> failed: timed out after 45 seconds."
TRIES = {
    "direct": [TIMED_OUT, f"locateStarter(): Failed to connect to startd {DIRECT}"],
    "brokered": [
        f"Failed to reverse connect to startd {SLOT} via CCB.",
        f"locateStarter(): Failed to connect to startd {BROKERED}",
    ],
}
EXPIRED = "Reconnect FAILED: Job disconnected too long: JobLeaseDuration (600 seconds) expired"
BACK = "Reconnect SUCCESS: connection re-established"
EXITS = "**** condor_shadow (condor_SHADOW) pid 70 EXITING WITH STATUS 102"
CLAIM = (
    f"Failed to send REQUEST_CLAIM to startd {SLOT} {DIRECT} for alice: SECMAN:2003:TCP connection"
    f" to startd {SLOT} {DIRECT} for alice failed."
)


def at(seconds, *messages, job=""):
    tags = f"({job}) ({job.replace('.', '')}): " if job else ""
    return [(second, tags + message) for second in seconds for message in messages]


def faults(folder, logs):
    for name, lines in logs.items():
        (folder / name).write_text(
            "".join(
                f"{time.strftime('%m/%d/%y %T', time.localtime(START + second))} {message}\n"
                for second, message in lines
            )
        )
    return [f for f in check_health(logs_request(folder))["findings"] if f["severity"] != "info"]


def trying(way):
    return at(range(0, 600, 100), *TRIES[way], job="31.4")


@pytest.mark.parametrize("way", TRIES)
@pytest.mark.parametrize("earlier", ["ShadowLog", "ShadowLog.old", "ShadowLog.1"])
def test_a_lost_job_is_named_with_its_worker(tmp_path, way, earlier):
    logs = {earlier: trying(way)}
    logs.setdefault("ShadowLog", []).extend(at([600], EXPIRED, EXITS, job="31.4"))
    [finding] = faults(tmp_path, logs)
    assert (finding["id"], finding["severity"]) == ("jobs_lost", "warning")
    assert "1 job on n4.example.net" in finding["summary"]
    assert "31.4" in finding["summary"]
    assert [each["id"] for each in finding["echoes"]] == ["peer_unreachable"]


@pytest.mark.parametrize(
    "lines",
    [
        [PLACED, "Reconnect FAILED: Job not found at execution machine"],
        [EXPIRED, f"Job 31.4 is being evicted from {SLOT}"],
    ],
)
def test_any_line_of_the_same_shadow_names_the_worker(tmp_path, lines):
    other = at([0], PLACED.replace("n4", "n5"), job="31.5")
    [finding] = faults(tmp_path, {"ShadowLog": other + at([0], *lines, job="31.4") + other})
    assert finding["evidence"]["workers"] == ["n4.example.net"]


@pytest.mark.parametrize("padding", [[], ["File transfer completed successfully."] * 5])
def test_each_of_many_lost_jobs_counts(tmp_path, monkeypatch, padding):
    monkeypatch.setattr(shadows, "MAX_SETBACKS", 700)
    lines = [x for n in range(900) for x in at([n], PLACED, *padding, EXPIRED, job=f"7.{n}")]
    [finding] = faults(tmp_path, {"ShadowLog": lines})
    assert finding["summary"].startswith("This host lost 900 jobs on n4.example.net from")


@pytest.mark.parametrize("way", TRIES)
def test_a_job_is_stranded_until_it_reconnects(tmp_path, way):
    [finding] = faults(tmp_path, {"ShadowLog": trying(way)})
    assert (finding["id"], finding["evidence"]["jobs"]) == ("jobs_stranded", ["31.4"])
    assert faults(tmp_path, {"ShadowLog": trying(way) + at([600], BACK, job="31.4")}) == []


def test_a_job_that_was_removed_meanwhile_is_not_stranded(tmp_path):
    found = faults(tmp_path, {"ShadowLog": trying("brokered") + at([600], EXITS, job="31.4")})
    assert [each["id"] for each in found] == ["peer_unreachable"]


def plugin_said(error, url="https://data.example.net/set/in.tar"):
    return (
        "FILETRANSFER:1:non-zero exit (1) from /usr/libexec/condor/curl_plugin."
        f" |Error: {error} ( URL file = {url} )|"
    )


def holds(*messages):
    return [x for n in range(5) for x in at([n * 200], PLACED, *messages, job=f"8.{n}")]


UPLOAD = "DoUpload: (Condor error code 12, subcode 256) SHADOW at 192.0.2.11 failed to send; "
HELD = "Job 8.0 going into Hold state (code 13,256): "
SLOW = plugin_said("Aborted due to lack of progress")
CACHE = "Attempt #1: from cache.example.net:8443: dial tcp 192.0.2.80:8443: i/o timeout"


@pytest.mark.parametrize(
    ("messages", "server"),
    [
        ([UPLOAD + SLOW], "data.example.net"),
        ([f"{UPLOAD}{SLOW}|FILETRANSFER:1:Failed to execute /x: No such file"], "data.example.net"),
        ([UPLOAD + SLOW, f"{HELD}Error from {SLOT}: {SLOW}"], "data.example.net"),
        ([f'ERROR "Error from {SLOT}: {SLOW}" at line 9 in file x.cpp'], "data.example.net"),
        (
            [
                (
                    f"{HELD}Transfer input files failure at execution point {SLOT} using protocol"
                    " https. Details: Operation timed out after 30001 milliseconds ( URL file ="
                    " https://me:s3cret@data.example.net:8443/in?sig=s3cret )|"
                )
            ],
            "data.example.net",
        ),
        ([UPLOAD + plugin_said("Couldn't connect", "http://[2001:db8::8]/in")], "2001:db8::8"),
        ([UPLOAD + plugin_said("The requested URL returned error: 504")], "data.example.net"),
        ([UPLOAD + plugin_said(CACHE, "osdf:///set/in.tar")], "cache.example.net"),
        (
            [f"{UPLOAD}FILETRANSFER:1:File transfer plugin /x/box.py timed out after 60 seconds."],
            "the server of box.py",
        ),
    ],
)
def test_holds_for_a_silent_server_name_it_and_the_workers(tmp_path, messages, server):
    [finding] = faults(tmp_path, {"ShadowLog": holds(*messages)})
    assert (finding["id"], finding["severity"]) == ("transfers_failing", "warning")
    assert all(x in finding["summary"] for x in (f"with {server},", "n4.example.net", "5 times"))
    assert "s3cret" not in str(finding)


@pytest.mark.parametrize(
    "message",
    [
        UPLOAD + plugin_said("The requested URL returned error: 404"),
        UPLOAD + plugin_said("Checksum mismatch", "https://data.example.net/timeout/timed-out"),
        (
            f"{HELD}Transfer input files failure at access point ap while sending files to"
            f" execution point {SLOT}. Details: reading from file timeout: (errno 2) No such file"
        ),
        "Job 8.0 going into Hold state (code 34,0): Job has gone over its memory limit",
    ],
)
def test_a_hold_for_anything_else_is_no_network_fault(tmp_path, message):
    assert faults(tmp_path, {"ShadowLog": holds(message)}) == []


@pytest.mark.parametrize(
    ("command", "times", "is_fault"),
    [
        ("1112 QMGMT_WRITE_CMD", 9, True),
        ("516 QUERY_JOB_ADS", 9, True),
        ("1112 QMGMT_WRITE_CMD", 2, False),
        ("60021 DC_NOP_WRITE", 30, False),
    ],
)
def test_a_token_that_keeps_being_too_narrow(tmp_path, command, times, is_fault):
    line = (
        "DC_AUTHENTICATE: authentication of <192.0.2.3:41000> was successful but resulted in a"
        f" limited authorization which did not include this command ({command}), so aborting."
    )
    found = faults(tmp_path, {"SchedLog": at(range(0, times * 60, 60), line)})
    assert [each["severity"] for each in found] == ["warning"] * is_fault
    assert all(word in each["fix"] for each in found for word in ("condor:/WRITE", "-authz"))


@pytest.mark.parametrize(
    "messages",
    [
        [TIMED_OUT, CLAIM],
        [f"Timed out requesting claim {SLOT} {DIRECT} for alice after REQUEST_CLAIM_TIMEOUT=1800"],
    ],
)
def test_claims_that_time_out_do_not_block_the_schedd(tmp_path, messages):
    [finding] = faults(tmp_path, {"SchedLog": at(range(0, 600, 60), *messages)})
    assert "claims fail (10 so far)" in finding["summary"]
    assert "block" not in finding["summary"]
    assert (finding["severity"], finding["cure"]) == ("warning", {})


def test_only_the_calls_that_the_schedd_waits_for_count_against_it(tmp_path):
    release = CLAIM.replace("REQUEST", "RELEASE")
    lines = at([0], TIMED_OUT, CLAIM) + at([100], TIMED_OUT, release) + at([200], TIMED_OUT)
    [finding] = faults(tmp_path, {"SchedLog": lines})
    assert finding["evidence"]["schedd_seconds"] == 45


@pytest.mark.parametrize(
    ("times", "expected"),
    [([0], []), ([0, 10], []), (range(0, 300, 20), ["authentication_failed"])],
)
def test_a_caller_that_is_ended_in_its_login_lacks_no_credential(tmp_path, times, expected):
    line = (
        "DC_AUTHENTICATE: required authentication of 192.0.2.44 failed: AUTHENTICATE:1002:Failure"
        " performing handshake|AUTHENTICATE:1004:Failed to authenticate using IDTOKENS"
    )
    assert [each["id"] for each in faults(tmp_path, {"CollectorLog": at(times, line)})] == expected
