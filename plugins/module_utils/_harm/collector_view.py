"""Whether this node stays in its collector, and its own collector still takes the pool's ads."""

from __future__ import annotations

import contextlib
import json
import re

from .._condor.collector import query, status_rows
from .._condor.config import Config
from .._condor.layout import master_config
from .._node.errors import NodeError
from .._text import name_a_few, printable
from .log_tail import Tail

_QUERY_TIMEOUT = 15
_REFUSED_HOST = re.compile(
    r"PERMISSION DENIED to \S+(?: user)? from host (\S+) for command \d+ \(UPDATE_"
    r"|required authentication of (\S+) failed"
)


class OwnAds:
    """Those of the daemons that the collector listed before the change."""

    def __init__(self, config: Config, daemons: list[str]) -> None:
        self._pools = config.words("COLLECTOR_HOST")
        self.daemons = [each for each in daemons if _is_listed(each, config, 0)]

    def missing(self, since: int) -> list[str]:
        """A daemon sends its ad after each reconfig."""
        config = master_config()
        return [each for each in self.daemons if not (config and _is_listed(each, config, since))]

    def is_collector_down(self) -> bool:
        """At the address where it was: then it is not our doing."""
        for pool in self._pools:
            with contextlib.suppress(NodeError):
                status_rows("collector", "false", ["Name"], ("-pool", pool), _QUERY_TIMEOUT)
                return False
        return True


def _is_listed(daemon: str, config: Config, since: int) -> bool:
    machine = json.dumps(config.text("FULL_HOSTNAME"))
    fresh = f"Machine == {machine} && DaemonLastReconfigTime >= {since}"
    with contextlib.suppress(NodeError):
        return bool(status_rows(daemon, fresh, ["Machine"], timeout=_QUERY_TIMEOUT))
    return False


def members_turned_away(log: Tail) -> str:
    """Strangers are refused all day, so only those count that the collector lists, and took."""
    if not (new := _refused_in(log.since()) - _refused_in(log.before)):
        return ""
    with contextlib.suppress(NodeError):
        ads = query("master")
        listed = {ad.machine for ad in ads for each in ad.address.addresses if each.host in new}
        if listed:
            return f"the collector began to refuse {printable(name_a_few(sorted(listed), 3))}"
    return ""


def _refused_in(log: str) -> set[str]:
    return set(map("".join, _REFUSED_HOST.findall(log)))
