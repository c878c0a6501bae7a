"""What to do about each way in which a call fails."""

from __future__ import annotations

from .._probe.interface import NO_SHARED_FAMILY
from .._probe.prober import CLOSED, DROPPED, REFUSED, SILENT
from .findings import RESTART

OTHER_NETWORK = "private_network"
PATH_FIXES = {
    DROPPED: "If the called host is up, a firewall drops the caller. Check that poolnet_addresses"
    " has every address of both, and run site.yml; flows.yml lists the flows for other firewalls.",
    REFUSED: "Start HTCondor on the called host. If it runs, a firewall rejects the caller: check"
    " poolnet_addresses, and run site.yml.",
    CLOSED: "The network is sound. See the findings of the called host.",
    SILENT: "The network is sound. See the findings of the called host.",
    OTHER_NETWORK: "Give the caller that PRIVATE_NETWORK_NAME, and run condor_reconfig there.",
    NO_SHARED_FAMILY: f"Give both one version in ENABLE_IPV4 and ENABLE_IPV6. {RESTART}",
}
