"""HTCondor's files against what its daemons run on."""

from __future__ import annotations

from collections.abc import Iterator

from ..._condor.waiting_edits import advice, describe
from ..evidence import Evidence
from ..findings import WARNING, Finding


def edits_waiting(evidence: Evidence) -> Iterator[Finding]:
    if edits := evidence.waiting_edits:
        yield Finding(
            "edits_waiting",
            WARNING,
            f"{describe(edits)} The next reconfig or restart applies them.",
            {"edits": list(map(str, edits))},
            f"{advice(edits)} Until then, no playbook here changes a setting on this host.",
        )
