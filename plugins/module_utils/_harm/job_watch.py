"""Follows the runs of jobs under a schedd or a startd, from just before a change."""

from __future__ import annotations

import contextlib
import functools
import re

from .._condor.config import Config, ConfigError
from .._condor.schedds import Schedd
from .._condor.syslog import SYSLOG_SETTINGS
from .._node.errors import NodeError
from .job_ends import Verdict, judge
from .job_policy import job_policy
from .job_runs import Cause, Run, jobs_cut_off, orderly_starters, runs_from_here, runs_here
from .log_tail import starters_last_words, tail_of

_QUERY_TIMEOUT = 10
_MOST_ASKED = 200
_ABOUT_THE_PATH = re.compile(
    r"initiate file transfer|Repeated attempts"
    r"|failure at(?!.*using protocol)|connect|activate|socket",
    re.IGNORECASE,
)


class JobWatch:
    def __init__(self, config: Config, schedd: Schedd | None = None) -> None:
        """Without a schedd, it follows the startd."""
        daemon = "SCHEDD" if schedd else "STARTD"
        self._daemon, self._config, self._schedd = daemon, config, schedd
        self.log = tail_of(
            daemon, _with_own_log(schedd) if schedd and schedd.local_name else config
        )
        self._shadow_log = tail_of("SHADOW", config) if schedd else None
        self._cut_off = jobs_cut_off(self._shadow_log.before) if self._shadow_log else set()
        self._policy = job_policy(daemon)
        self._reasons: dict[Run, str] = {}
        self._orderly: set[str] = set()
        self._looked_up: set[Run] = set()
        self.ended = 0  # since the change

    def verdict(self) -> Verdict:
        log, shadows = self.log.before + self.log.since(), self._shadow_log
        if shadows:
            runs = runs_from_here(log, shadows.before + shadows.since())
        else:
            runs = self._runs_here(log)
        since = [each for each in runs if each.ended > len(self.log.before)]
        before, self.ended = runs[: len(runs) - len(since)], len(since)
        since = self._with_the_schedds_reasons([e for e in since if not self._was_failing(e)])
        is_asked = any(each.cause is Cause.POLICY for each in since)
        return judge(before, since, has_new_policy=is_asked and self._has_new_policy)

    def _was_failing(self, run: Run) -> bool:
        """A shadow keeps trying for 20 s, so its end may come after a change that came later."""
        return run.job in self._cut_off and run.began <= len(self.log.before)

    @functools.cached_property
    def _has_new_policy(self) -> bool:
        with contextlib.suppress(ConfigError):
            return job_policy(self._daemon) != self._policy
        return False

    def _runs_here(self, log: str) -> list[Run]:
        crashes = {each for each in runs_here(log, self._orderly) if each.cause is Cause.CRASH}
        if crashes - self._looked_up:
            self._looked_up |= crashes
            self._orderly |= orderly_starters(starters_last_words(self._config))
        return list(runs_here(log, self._orderly))

    def _with_the_schedds_reasons(self, runs: list[Run]) -> list[Run]:
        """In the logs, a job that was evicted before any file moved looks like one cut off."""
        doubtful = [each for each in runs if each.cause is Cause.CUT_OFF and each.job]
        if new := [each for each in doubtful if each not in self._reasons][:_MOST_ASKED]:
            reasons = self._vacate_reasons({each.job for each in new})
            self._reasons |= {each: reasons.get(each.job, "") for each in new}
        return [
            each._replace(cause=Cause.POLICY) if _is_eviction(self._reasons.get(each, "")) else each
            for each in runs
        ]

    def _vacate_reasons(self, jobs: set[str]) -> dict[str, str]:
        rows = ""
        if self._schedd:
            with contextlib.suppress(NodeError):
                rows = self._schedd.condor_q(*jobs, "-af:j", "VacateReason", timeout=_QUERY_TIMEOUT)
        return dict(row.partition(" ")[::2] for row in rows.splitlines())


def _with_own_log(schedd: Schedd) -> Config:
    return Config(["SCHEDD_LOG", *SYSLOG_SETTINGS], "SCHEDD", local_name=schedd.local_name)


def _is_eviction(reason: str) -> bool:
    return reason not in {"", "undefined"} and not _ABOUT_THE_PATH.search(reason)
