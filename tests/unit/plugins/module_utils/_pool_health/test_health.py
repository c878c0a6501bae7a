"""The lines from the field, through the whole of the module's work."""

import json

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.health import check
from sample_fleet import check_health, logs_request

BUSY = (
    "SharedPortServer: server was busy, failed to connect to collector as requested by"
    " <198.51.100.9:40500>: "
)
FULL = "Resource temporarily unavailable"
ALT = "; alt (/var/lock/condor/daemon_sock/collector): No such file or directory (2)"
CONNECT = "attempt to connect to <198.51.100.30:9618> failed: "
FREE = "SharedPortServer: endpoint schedd_7_1aef is free again after 9.0s: 0 waiting, 8 passed, "
HELD = "SharedPortServer: endpoint schedd_7_1aef has been busy for 60s: 90 waiting, 8 passed, "
LINES = {
    f"{BUSY}{FULL} (err=11)": "endpoint_busy",
    f"{BUSY}primary (<cookie>/collector): {FULL} (11){ALT}": "endpoint_busy",
    f"{BUSY}primary (<cookie>/collector): Connection refused (111){ALT}": None,
    f"{BUSY.replace(' to collector', ' collector')}{FULL} (err=11)": "endpoint_busy",
    f"{BUSY}Connection refused (err=111)": None,
    f"{BUSY}Connection refused (err=11": None,
    f"{FREE}2 expired, 0 left, 1 refused, 0 absent; longest wait 8.0s": "endpoint_busy",
    f"{FREE}0 expired, 0 left, 0 refused, 0 absent; longest wait 8.0s": None,
    f"{HELD}0 expired, 0 left, 700 refused, 0 absent; longest wait 8.0s": "endpoint_busy",
    f"{HELD}0 expired, 0 left, 0 refused, 0 absent; longest wait 8.0s": None,
    "QueryWorker: dropping low priority query request due to max pending workers": "endpoint_busy",
    "Sock::bindWithin - failed to bind any port within (9600 ~ 9700)": "ports_exhausted",
    "Sock::bind failed: errno = 98 Address already in use": "ports_exhausted",
    f"{CONNECT}Cannot assign requested address (connect errno = 99).": "ports_exhausted",
    f"(pid:4242) {CONNECT}timed out after 10 seconds.": "peer_unreachable",
    f"{CONNECT}No route to host (connect errno = 113).": "peer_unreachable",
    f"{CONNECT}Connection refused (connect errno = 111).": None,
    "file descriptor safety level exceeded:  limit 3277,  registered": "descriptors_low",
    "**** PANIC -- OUT OF FILE DESCRIPTORS at line 9 in x.cpp": "descriptors_low",
    "WARNING: Saw slow DNS query, which may impact entire system: "
    "getaddrinfo(a.example.org) took 5.01 seconds.": "dns_slow",
    "CCBListener: no activity from CCB server in 900s; assuming": "keepalive_too_long",
    "CCBListener: connection to CCB server cm.example.org failed; will try": "ccb_unregistered",
    "The STARTD (pid 77) exited with status 4": "daemon_crashing",
    "The SCHEDD (pid 77) died due to signal 11 (Segmentation fault)": "daemon_crashing",
    "The STARTD (pid 77) exited with status 0": None,
    "The KBDD (pid 77) exited with status 99 (daemon will not restart automatically)": None,
    "ERROR: Child pid 77 appears hung! Killing it hard.": "daemon_silent",
    "SharedPortEndpoint: did not successfully find SharedPortServer address.": "ad_file_wrong",
}  # fmt: skip

OPTIONS = dict.fromkeys(("condor_config", "log_dir", "since", "nat_idle_timeout", "until", "job"))


def diagnose(folder, *lines, since=None, fail_on="warning"):
    (folder / "SchedLog").write_text("".join(f"07/15/20 10:10:04 {line}\n" for line in lines))
    return check_health(OPTIONS | {"log_dir": str(folder), "since": since, "fail_on": fail_on})


@pytest.mark.parametrize(("line", "expected"), LINES.items())
def test_each_line(tmp_path, line, expected):
    result = diagnose(tmp_path, line)
    found = [each for each in result["findings"] if each["severity"] != "info"]
    assert [each["id"] for each in found] == ([expected] if expected else [])
    assert all(each["evidence"]["sample"].endswith(line) for each in found)
    assert result["status"] != "healthy"  # Logs alone never prove that.


def test_losses_in_a_stall_that_has_not_ended_are_counted_once(tmp_path):
    summaries = [f"{HELD}{n} expired, 0 left, 1 refused, 0 absent" for n in (20, 30)]
    [finding] = diagnose(tmp_path, *summaries)["findings"]
    assert "at least 31 clients got no service" in finding["summary"]
    [finding] = diagnose(tmp_path, *summaries, f"{FREE}40 expired, 0 left, 1 refused")["findings"]
    assert finding["evidence"]["clients_lost"] == 41


def test_the_time_that_peers_cost_the_schedd(tmp_path):
    six = (
        "attempt to connect to w2 <[2001:DB8:0::7]:9618?sock=s> failed: timed out after 45 seconds."
    )
    [finding] = diagnose(tmp_path, six, six, f"{CONNECT}timed out after 10 seconds.")["findings"]
    peers = {each["address"]: each["schedd_seconds"] for each in finding["evidence"]["peers"]}
    assert peers == {"2001:db8::7": 90, "198.51.100.30": 10}
    assert finding["severity"] == "critical"


def test_the_result_stays_small(tmp_path):
    lines = [
        line.replace("30", str(n)).replace("to collector", f"to d{n}")
        for n in range(999)
        for line in LINES
    ]
    result = diagnose(tmp_path, *lines)
    assert len(json.dumps(result)) < 25_000
    assert "\n" not in result["msg"]


def test_old_logs_are_outside_a_short_since_and_that_is_said(tmp_path):
    result = diagnose(tmp_path, *LINES, since="1h")
    assert (result["findings"], result["status"]) == ([], "unknown")
    assert "use since=all" in result["msg"]


@pytest.mark.parametrize(
    ("fail_on", "failed"),
    [("unknown", True), (" Warning", True), ("critical", False), ("never", False)],
)
def test_fail_on(tmp_path, fail_on, failed):
    result = diagnose(tmp_path, f"{BUSY}{FULL} (err=11)", fail_on=fail_on)
    assert (result["status"], len(result["findings"])) == ("warning", 1)
    assert check(logs_request(tmp_path)).fails(fail_on) == failed


@pytest.mark.parametrize(
    "wrong",
    [
        {"since": "soon"},
        {"fail_on": "red"},
        {"log_dir": "/no/such"},
        {"nat_idle_timeout": -1},
        {"condor_config": "/no/such"},
    ],
)
def test_a_wrong_option_is_named(wrong):
    with pytest.raises(NodeError, match=f"^{next(iter(wrong))}"):
        check_health(OPTIONS | {"fail_on": "never"} | wrong)
