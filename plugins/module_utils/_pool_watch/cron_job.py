"""The jobs by which a startd puts what the watcher writes in its ads."""

from __future__ import annotations

from pathlib import Path

from .._condor.config import Config
from .._condor.dropin import Value
from .._condor.raw_settings import RawSettings
from .._text import printable
from .places import AD

CRON_LIST, SUMMARY_JOB = "STARTD_CRON_JOBLIST", "POOLNET"
ADVICE = f"Add {SUMMARY_JOB} to that list, and run condor_reconfig."
_REASON = "The startd puts the summary of poolnet-watch.service in its ads."


def settings(
    job: str = SUMMARY_JOB, file: Path = AD, reason: str = _REASON, *, is_urgent: bool = False
) -> dict[str, Value]:
    # tail polls a file that was missing at first, and by default sees a new one only after 5 s.
    follow = "-F -s 0.2 --max-unchanged-stats=0" if is_urgent else "-F"
    # A job that never ends logs nothing, and with no load it takes no turn from the site's own.
    own = {
        "EXECUTABLE": "/bin/sh",
        "ARGS": f"\"-c 'exec /usr/bin/tail -n +1 {follow} --pid=$PPID {file} 2> /dev/null'\"",
        "MODE": "WaitForExit",
        "PERIOD": "300",
        "JOB_LOAD": "0",
    }
    values = {f"STARTD_CRON_{job}_{name}": value for name, value in own.items()}
    values[CRON_LIST] = f"$({CRON_LIST}) {job}"
    return {name: Value(value, reason) for name, value in values.items()}


def list_without(job: str = SUMMARY_JOB) -> str:
    """Where the startd's list is set, if that job is not on it."""
    if job in map(str.upper, Config([CRON_LIST], "STARTD").words(CRON_LIST)):
        return ""
    return printable(RawSettings("STARTD").get(CRON_LIST).source)


def describe_replacement(source: str) -> str:
    return f"The watcher's summary does not reach the collector, as {source} replaces {CRON_LIST}."
