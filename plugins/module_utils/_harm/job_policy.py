"""The settings by which HTCondor evicts, suspends or holds jobs."""

from __future__ import annotations

import re

from .._condor.raw_settings import DETECTED, RawSettings

_POLICY = re.compile(
    r"(?:SLOT_TYPE_\d+_)?(?:PREEMPT|SUSPEND|KILL|WANT_(?:HOLD|SUSPEND)|MAXJOBRETIREMENTTIME)"
    r"|SYSTEM_(?:PERIODIC|ON_EXIT)_\w+|MAX_TRANSFER_(?:IN|OUT)PUT_MB|LIMIT_DIRECTORY_ACCESS"
    r"|DAEMON_SHUTDOWN\w*"
)


def job_policy(daemon: str) -> dict[str, str]:
    """With every setting that they name, as a macro or as an attribute."""
    settings = dict(RawSettings(daemon).in_force())
    names = list(filter(_POLICY.fullmatch, settings))
    policy: dict[str, str] = {}
    while names:
        name = names.pop()
        if name in settings and name not in policy and settings[name].source != DETECTED:
            policy[name] = settings[name].value
            names += re.findall(r"\w+", policy[name].upper())
    return policy
