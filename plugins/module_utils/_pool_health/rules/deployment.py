"""The node against what site.yml left on it."""

from __future__ import annotations

from collections.abc import Iterator

from ..._text import name_a_few
from ..evidence import Evidence
from ..findings import INFO, WARNING, Finding


def drift(evidence: Evidence) -> Iterator[Finding]:
    if evidence.drift:
        yield Finding(
            "drift",
            WARNING,
            f"This host has changed since site.yml ran: {name_a_few(evidence.drift, 3, '; ')}.",
            {"differences": evidence.drift},
            "Run site.yml again. To keep a kernel value, put it in pool_sysctl_overrides.",
        )


def restart_pending(evidence: Evidence) -> Iterator[Finding]:
    if evidence.pending_restart:
        yield Finding(
            "restart_pending",
            INFO,
            f"Some settings wait for a restart of HTCondor: {'; '.join(evidence.pending_restart)}.",
            {"pending": evidence.pending_restart},
            "For a worker, run restart.yml. For another node, run site.yml with"
            " shared_port_restart=true when it has no job.",
        )
