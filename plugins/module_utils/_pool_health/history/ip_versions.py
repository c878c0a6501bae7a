"""A worker and a submit node with no IP version in common. The negotiator logs nothing of it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from ..._probe.interface import NO_SHARED_FAMILY
from ..findings import CRITICAL, Finding
from ..path_fixes import PATH_FIXES
from .records import Node

_LASTING = 15


def version_clashes(nodes: Mapping[str, Node]) -> Iterator[Finding]:
    submit_nodes = [
        (host, span)
        for host, node in nodes.items()
        if "submit" in node["kinds"]
        for span in node["one_ip_version"]
    ]
    for worker, node in nodes.items():
        for version, start, end in node["one_ip_version"] if "worker" in node["kinds"] else ():
            for submit, (its_version, its_start, its_end) in submit_nodes:
                first, last = max(start, its_start), min(end or math.inf, its_end or math.inf)
                if version != its_version and last - first >= _LASTING:
                    yield Finding(
                        "path_broken",
                        CRITICAL,
                        f"HTCondor uses only IPv{version} here, and only IPv{its_version} on"
                        f" {submit}, so no job of that node is matched to this worker.",
                        {"submit": submit},
                        PATH_FIXES[NO_SHARED_FAMILY],
                        first=first,
                        last=None if last == math.inf else last,
                        host=worker,
                    )
