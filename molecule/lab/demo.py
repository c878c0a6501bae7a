"""`make demo`: take over a running pool, and show that its jobs did not notice."""

from __future__ import annotations

import json
import re
import subprocess
import time

from . import health, jobs, pool
from .playbooks import PROJECT, environment
from .podman import PODMAN, LabError, container, shell

_SLEEPERS, _COPIERS = 4, 8


def demo() -> None:
    started = time.monotonic()

    def step(number: int, text: str) -> None:
        print(f"\n[{number}/5, {time.monotonic() - started:.0f} s] {text}", flush=True)

    step(1, "Starting a central manager, a submit node and two workers, on the stock daemon")
    pool.up()
    step(2, f"Starting {_SLEEPERS} long jobs, which must not notice what follows")
    jobs.start_sleepers(_SLEEPERS)
    inventory = pool.INVENTORY.relative_to(PROJECT)
    step(3, f"ansible-playbook -i {inventory} site.yml")
    command = ["ansible-playbook", "-i", str(inventory), "site.yml"]
    quiet = environment() | {"PYTHONWARNINGS": "ignore"}
    if subprocess.call(command, cwd=PROJECT, env=quiet, stdin=subprocess.DEVNULL):
        raise LabError("site.yml failed; its output is above")
    step(4, f"Running {_COPIERS} jobs that each move {jobs.MEGABYTES} MB in and out")
    intact = jobs.copy_files(_COPIERS)
    all_well = _summarise(intact)
    step(5, f"ansible-playbook -i {inventory} playbooks/health.yml")
    all_well &= _report_health()
    print(f"""
Explore:
  {" ".join(PODMAN)} exec -it {container("submit1")} poolnet-shared-port status
  {" ".join(PODMAN)} exec -it -u submitter {container("submit1")} condor_q
  make lab-play PLAY=smoke      (or site, health, remove, flows)
Stop:
  make lab-down""")
    if not all_well:
        raise LabError("the demo did not go as it should; see the summary above")


def _report_health() -> bool:
    run, report = health.fleet()
    summary = re.search(rf"(?ms)^{report['status'].upper()}: .*?^In full: .*?$", run.output)
    if summary is None:
        raise LabError(f"health.yml printed no summary:\n{run.output}")
    print(f"\n{summary[0]}")
    return run.status == 0


def _summarise(intact: int) -> bool:
    print(f"\n{'node':10}{'daemon':9}{'handoffs':>9}  outsider (IPv4, IPv6)")
    admitted = False
    for node in pool.POOL:
        status = json.loads(shell(node.name, "poolnet-shared-port status --json"))
        handoffs = sum(counts["handed_off"] for counts in status["kinds"].values())
        gets_in = [pool.can_connect("gate", address) for address in (node.ipv4, node.ipv6)]
        admitted = admitted or any(gets_in)
        outsider = ", ".join("ADMITTED" if each else "kept out" for each in gets_in)
        print(f"{node.name:10}{status['implementation']:9}{handoffs:9}  {outsider}")
    running, disturbances = jobs.running(), jobs.disturbances()
    print(
        f"\nLong jobs still running: {running} of {_SLEEPERS}, disturbed {len(disturbances)} times"
    )
    print(f"Files back intact:       {intact} of {_COPIERS}")
    return (running, intact) == (_SLEEPERS, _COPIERS) and not disturbances and not admitted
