"""The job by which a startd puts the watcher's summary in its ads."""

from __future__ import annotations

from .._condor.config import Config
from .._condor.dropin import Value
from .._condor.raw_settings import RawSettings
from .._text import printable
from .places import AD

CRON_LIST, _JOB = "STARTD_CRON_JOBLIST", "POOLNET"
ADVICE = f"Add {_JOB} to that list, and run condor_reconfig."
_REASON = "The startd puts the summary of poolnet-watch.service in its ads."
# A job that never ends logs nothing, and with no load it takes no turn from the site's own.
_CRON_JOB = {
    "EXECUTABLE": "/bin/sh",
    "ARGS": f"\"-c 'exec /usr/bin/tail -n +1 -F --pid=$PPID {AD} 2> /dev/null'\"",
    "MODE": "WaitForExit",
    "PERIOD": "300",
    "JOB_LOAD": "0",
}


def settings() -> dict[str, Value]:
    values = {f"STARTD_CRON_{_JOB}_{name}": value for name, value in _CRON_JOB.items()}
    values[CRON_LIST] = f"$({CRON_LIST}) {_JOB}"
    return {name: Value(value, _REASON) for name, value in values.items()}


def list_without_our_job() -> str:
    """Where the startd's list is set, if our job is not on it."""
    if _JOB in map(str.upper, Config([CRON_LIST], "STARTD").words(CRON_LIST)):
        return ""
    return printable(RawSettings("STARTD").get(CRON_LIST).source)


def describe_replacement(source: str) -> str:
    return f"The watcher's summary does not reach the collector, as {source} replaces {CRON_LIST}."
