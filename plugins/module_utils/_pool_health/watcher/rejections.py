"""Finds the peers that turn HTCondor's calls away at once, which leaves no socket to be seen."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Collection

from ..._cedar.sinful import Address
from ..._condor.collector import query
from ..._node.errors import NodeError
from ..evidence import Evidence
from ..failed_calls import lines_about_peers

_RECENT, _MAX_PEERS, _TIMEOUT = 30, 10, 4


def rejecting_peers(
    evidence: Evidence, known: Collection[Address], *, may_ask: bool
) -> dict[Address, float]:
    """Each with the time of its first line.

    Only one whose master the collector lists there counts. So a worker that has left in good order
    is no fault, and a forged line cannot have us call a stranger.
    """
    since: dict[Address, float] = {}
    for each in lines_about_peers(evidence, "refused", "no_route"):
        is_recent = (each.last or 0) > evidence.now - _RECENT
        if each.first and is_recent and each.detail.isdecimal():
            address = Address(each.host, int(each.detail))
            since[address] = min(each.first, since.get(address, each.first))
    listed = set(known)
    new = [
        each.host for each in since if each not in listed and each.host not in evidence.own_hosts()
    ]
    if new and may_ask:
        # A dot matches anything, such as the hyphens with which an ad writes an IPv6 address.
        pattern = "|".join(re.sub(r"\W", ".", host) for host in new[:_MAX_PEERS])
        with contextlib.suppress(NodeError):
            ads = query("master", f"regexp({json.dumps(pattern)}, MyAddress)", timeout=_TIMEOUT)
            listed |= {address for each in ads for address in each.address.addresses}
    return {address: first for address, first in since.items() if address in listed}
