"""HTCondor's part of the gate: one test in each START, and a cron job that brings its value.

No text of the user's is put in a setting, since a startd that cannot parse START exits.
"""

from __future__ import annotations

from collections.abc import Sequence

from .._condor.claims import for_every_slot
from .._condor.config import Config
from .._condor.dropin import Value
from .._condor.raw_settings import RawSettings
from .._condor.settings_file import ADMISSION, DRAIN, without
from .._node.commands import attempt
from .._node.errors import NodeError
from .._probe.services import Need
from .._text import printable
from . import cron_job
from .places import GATE_AD

REFUSES = "PoolnetRefuses"  # the slot's attribute
_JOB = "POOLNET_GATE"
_REASON = "pool_watch_gate: new jobs that would fail here are refused. No running job is tested."


def settings(config: Config | None) -> dict[str, Value]:
    """Each keeps the key that the site uses, so that what outranked the site's outranks it too."""
    keys = {"START": "START"}
    if config:
        site = RawSettings("STARTD", overrides=without(ADMISSION, DRAIN))
        keys = {name: site.key_of(name) for name in for_every_slot("START", site)}
    values = {}
    for name, key in keys.items():
        # The site may delete its line later, and empty brackets would not parse.
        theirs = "$(START:True)" if name == "START" else f"$({name}:$(START))"
        values[key] = Value(f"({theirs}) && (MY.{REFUSES} =!= True)", _REASON)
    reason = "The startd reads what the gate refuses."
    return values | cron_job.settings(_JOB, GATE_AD, reason, is_urgent=True)


def why_bypassed() -> str:
    """Nothing if the files have each slot test the gate."""
    starts = for_every_slot("START", RawSettings("STARTD"))
    startd = Config(starts, "STARTD")
    if source := cron_job.list_without(_JOB):
        return f"{source} replaces {cron_job.CRON_LIST}. Add {_JOB} to that list."
    for name in starts:
        if REFUSES not in startd.text(name) and startd.text(name).lower() != "false":
            return (
                f"{printable(startd.source(name))} replaces {name}. Add"
                f" `&& (MY.{REFUSES} =!= True)` there, or move it to an earlier file."
            )
    return ""


def require_expressions(needs: Sequence[Need]) -> None:
    """HTCondor's own parser is the judge. The tool reads no ad, and calls nobody."""

    def parses(text: str) -> bool:
        done = attempt("condor_status", "-ads", "/dev/null", "-constraint", text, timeout=30)
        return "Invalid constraint" not in done.stdout + done.stderr

    for each in needs:
        # The tool adds round brackets, which `A) || (B` would pair with.
        if each["jobs"] and not (parses(each["jobs"]) and parses(f"{{{each['jobs']}}}[0]")):
            raise NodeError(
                f"pool_watch_needs: the jobs of {each['service']} must be a ClassAd expression,"
                f" such as `TARGET.WantCVMFS =?= True`. HTCondor cannot parse `{each['jobs']}`."
            )
