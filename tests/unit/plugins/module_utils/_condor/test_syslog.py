"""The entries are as journald 257 gave them. The scenario `syslog` reads a real journal."""

import json
import re

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.syslog import NO_LINE, Syslog
from ansible_collections.poolnet.htcondor.plugins.module_utils._node import journal

SENDERS = journal.Senders(frozenset({0}), frozenset({"condor.service"}))
START = 1_700_000_000
SUPPRESSED = {"_TRANSPORT": "driver", "SYSLOG_IDENTIFIER": "systemd-journald"}


def entry(message, program="condor_schedd", pid=7, **fields):
    trusted = {"_EXE": f"/usr/sbin/{program}", "_SYSTEMD_UNIT": "condor.service", "_PID": str(pid)}
    said = {"_TRANSPORT": "syslog", "SYSLOG_IDENTIFIER": program, "MESSAGE": message}
    return {name: value for name, value in (said | trusted | fields).items() if value is not None}


@pytest.fixture
def holding(tmp_path, monkeypatch):
    """Puts a journalctl on the path that prints these entries, which are a second apart."""
    monkeypatch.setattr(journal, "SYSTEM_PATH", str(tmp_path))

    def hold(*entries, then=""):
        dated = [
            json.dumps(each | {"__REALTIME_TIMESTAMP": str((START + second) * 10**6)})
            for second, each in enumerate(entries, 1)
        ]
        (tmp_path / "entries").write_text("".join(f"{each}\n" for each in reversed(dated)))
        (tmp_path / "journalctl").write_text(f"#!/bin/sh\n/bin/cat {tmp_path}/entries\n{then}\n")
        (tmp_path / "journalctl").chmod(0o755)

    return hold


def messages(logged, log="SchedLog"):
    return re.findall(r"(?m)^\S+ \S+ (.*)", logged.texts.get(log, b"").decode())


def test_only_the_daemons_of_this_master_count(holding):
    holding(
        entry("running"),
        entry("upgraded", _EXE="/usr/sbin/condor_schedd (deleted)"),
        entry("last words", _EXE=None, _SYSTEMD_UNIT=None),
        entry("another program", _EXE="/usr/bin/logger"),
        entry("another HTCondor", _SYSTEMD_UNIT="condor-ce.service"),
    )
    assert messages(Syslog(SENDERS).read(0)) == ["running", "upgraded", "last words"]


def test_a_message_stays_one_line(holding):
    holding(entry("held: a\nThe SCHEDD (pid 7) died"), entry(list(b"b\rc\xff")))
    assert messages(Syslog(SENDERS).read(0)) == ["held: a The SCHEDD (pid 7) died", "b c\ufffd"]


def test_a_shadows_line_has_the_job_that_it_had_then(holding):
    said = [
        *("Initializing a VANILLA shadow for job 1.0", "Switching to new job 2.0", "first"),
        *("Switching to new job 3.0", "second", "**** condor_shadow EXITING", "stranger"),
    ]
    holding(*(entry(each, "condor_shadow") for each in said))
    tags = [each.split()[0] for each in messages(Syslog(SENDERS).read(START + 2), "ShadowLog")]
    assert tags == ["(2.0)", "(3.0)", "(3.0)", "(3.0)", "(?.?)"]


def test_a_quiet_period_is_no_gap(holding):
    holding(entry("Suppressed 9 messages from condor.service", **SUPPRESSED), entry("old"))
    assert Syslog(SENDERS).read(START + 5) == ({}, (START + 2) * 10**6, "")


def test_lines_that_were_not_read_are_a_gap(holding):
    assert "journalctl cannot be run" in Syslog(SENDERS).read(0).gap
    holding()
    assert Syslog(SENDERS).read(0).gap == NO_LINE
    holding(entry("a"), entry("b"), entry("c"))
    logged = Syslog(SENDERS).read(0, most=2)
    assert (messages(logged), "last 2 lines" in logged.gap) == (["b", "c"], True)
    holding(entry("a"), then="exec /bin/sleep 100")
    assert "took over" in Syslog(SENDERS, timeout=0.5).read(0).gap


@pytest.mark.parametrize(("unit", "is_a_gap"), [("condor.service", True), ("cron.service", False)])
def test_lines_that_journald_dropped_are_a_gap(holding, unit, is_a_gap):
    holding(entry("a"), entry(f"Suppressed 9 messages from {unit}", **SUPPRESSED))
    assert ("LogRateLimitIntervalSec" in Syslog(SENDERS).read(0).gap) == is_a_gap
