"""Draws the README's picture: made-up evidence, through the real rules and the real page."""

import sys
import tempfile
import time
from pathlib import Path

from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import Address
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import Evidence
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.report import (
    build_report,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.ports import (
    PortBudget,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.folder import (
    read_logs,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.stamps import Clock
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render.page import (
    render_page,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl.capacity import (
    Resources,
    job_limit,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl.model import (
    KERNEL_RANGE,
    Workload,
    outbound_ports,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._ports import Ports
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.prober import (
    DROPPED,
    Result,
    Target,
)
from browser.chromium import open_browser
from sample_fleet import give, registration, sound_pool

NOW = time.mktime((2026, 3, 2, 9, 6, 0, 0, 0, -1))
NO_TOKEN = "AUTHENTICATE:1004:Failed to authenticate using IDTOKENS"


def without_a_token(folder):
    line = "Failed to start non-blocking update to <192.0.2.10:9618>."
    (folder / "StartLog").write_text("".join(f"03/02/26 09:0{n}:02 {line}\n" for n in (0, 5)))
    bursts = read_logs(folder / "StartLog", Clock(NOW), None).bursts
    return Evidence(NOW, bursts=bursts, registrations=[registration("UNPROVEN", said=NO_TOKEN)])


def with_a_port_range(ports, running):
    now, full = (Workload(frozenset(), jobs, 0, 0, 0) for jobs in (running, 10_000))
    setting = f"LOWPORT/HIGHPORT = {ports}"
    budget = PortBudget(
        ports,
        setting,
        is_condors=True,
        size=ports.size,
        used=running,
        running_jobs=running,
        max_jobs_running=full.running_jobs,
        need_now=outbound_ports(now),
        need_at_most=outbound_ports(full),
        job_limit=job_limit(full, Resources(KERNEL_RANGE, set(), (setting, ports), 20_000, 0)),
    )
    return Evidence(NOW, ports=budget)


def report(folder):
    members, results = sound_pool(500)
    workers, submit = members["worker"], with_a_port_range(Ports(20000, 24999), running=1800)
    for host, evidence in {
        **dict.fromkeys(workers[40:52], without_a_token(folder)),
        "submit1": submit,
    }.items():
        give(results, host, evidence)
    results["submit1"]["diagnosis"]["headroom"] = submit.ports.headroom()
    results["submit2"]["diagnosis"]["headroom"] = None
    probe = Result(Target(Address("192.0.2.22", 9618), "startd"), DROPPED, 10)
    path = {"outcome": DROPPED, "address": str(probe.target.address), "meaning": probe.meaning}
    results["submit2"]["paths"][workers[7]] = path
    return build_report(members, results, NOW)


def main(picture):
    with tempfile.TemporaryDirectory() as folder, open_browser() as browser:
        page = Path(folder, "pool-health.html")
        page.write_text(render_page(report(Path(folder))))
        browser.show(page, width=1100)
        picture.write_bytes(browser.photograph())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
