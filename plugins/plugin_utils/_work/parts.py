"""Each part by its name, which for those of site.yml is also its tag."""

from __future__ import annotations

from . import collector, drain, firewall, retire, shared_port, sysctl, watch

PARTS = {
    "sysctl": sysctl.PART,
    "shared_port": shared_port.PART,
    "collector": collector.PART,
    "firewall": firewall.PART,
    "watch": watch.PART,
    "drain": drain.PART,
}
STEPS = {name: step for part in PARTS.values() for name, step in part.steps.items()} | retire.STEPS
