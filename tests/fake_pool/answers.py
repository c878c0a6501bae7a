"""What a sound host would answer."""

import time

DAEMONS = ("master", "collector", "schedd", "startd")


def advertised(address):
    return {daemon: f"<{address}:9618?sock={daemon}>" for daemon in DAEMONS}


def sound_diagnosis(machine, address, listed):
    """`listed` has the machines that its collector lists, if it is a central manager."""
    deployed = {
        "htcondor": "25.0.4",
        "shared_port": "python",
        "why_stock": "",
        "firewall": "nftables",
        "pending_restart": [],
    }
    return {
        "findings": [],
        "unchecked": [],
        "daemons": advertised(address),
        "headroom": None,
        "deployed": deployed,
        "machine": machine,
        "ages": dict.fromkeys(DAEMONS, 900),
        "hosts": [address],
        "calls_from": address,
        "chosen_by": {},
        "is_welcome": True,
        "callers": None,
        "roster": listed
        and {"startd": listed, "schedd": listed, "master": listed, "is_filling": False},
        "clock": [time.time()] * 2,
        "history": None,
        "summary_age": None,
        "written": {},
        "retired_workers": [],
    }
