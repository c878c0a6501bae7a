"""`make demo`: take over a busy pool, guard it, give it back, and show that no job was harmed."""

from __future__ import annotations

import json
import re
import subprocess
import textwrap
import time

from . import cures, health, jobs, pool, short_jobs
from .callers import monitor_is_served
from .faults import configured
from .playbooks import PROJECT, attempt, environment, play
from .podman import PODMAN, LabError, container, shell

_SLEEPERS = 4


def demo() -> None:
    started = time.monotonic()

    def step(number: int, text: str) -> None:
        print(f"\n[{number}/9, {time.monotonic() - started:.0f} s] {text}", flush=True)

    step(1, "Starting a central manager, a submit node and two workers, on the stock daemon")
    pool.up()
    step(2, f"Starting {_SLEEPERS} long jobs, and ten slots of 1-2 s jobs that each return a file")
    jobs.start_sleepers(_SLEEPERS)
    short_jobs.start(at_once=5)
    inventory = pool.INVENTORY.relative_to(PROJECT)

    def run(number: int, playbook: str, *options: str) -> None:
        command = ["ansible-playbook", "-i", str(inventory), playbook, *options]
        step(number, " ".join(command))
        quiet = environment() | {"PYTHONWARNINGS": "ignore"}
        if subprocess.call(command, cwd=PROJECT, env=quiet, stdin=subprocess.DEVNULL):
            raise LabError(f"{playbook} failed; its output is above")

    run(3, "site.yml")
    step(4, f"A stranger, {pool.GATE.ipv4}, runs condor_status. Then playbooks/health.yml")
    all_well = monitor_is_served()
    print(f"The stranger {'is served' if all_well else 'IS NOT SERVED'}.")
    all_well &= _report_health()
    enforce = ("--tags=firewall", "-e", "pool_firewall_action=drop")
    step(5, f"site.yml {' '.join(enforce)}, which must stop at the stranger")
    all_well &= _show_stop(enforce)
    run(6, "site.yml", *enforce, "-e", f"poolnet_monitor_networks={pool.GATE.ipv4}")
    all_well &= _show_nodes()
    run(7, "playbooks/remove.yml")
    step(8, "Reading the job logs and the SchedLog")
    all_well &= _show_jobs()
    step(9, "A fault from the field, and its cure: LOWPORT and HIGHPORT leave submit1 five ports")
    all_well &= _show_cure()
    print(f"""
The pool is on the stock daemon again. Explore:
  make lab-play PLAY=site      (or smoke, health, remove, flows)
  {" ".join(PODMAN)} exec -it {container("submit1")} poolnet-shared-port status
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
    calls = [each for each in report["hosts"]["cm"]["callers"] if each["address"] == pool.GATE.ipv4]
    for each in calls:
        print(f"On record at cm: {each['address']} to port {each['port']}, calls: {each['calls']}")
    return run.status == 0 and bool(calls)


def _show_stop(options: tuple[str, ...]) -> bool:
    run = attempt("site.yml", *options)
    stop = re.search(r'"msg": "(cm: The new rules would shut out .*?)"', run.output)
    print(f"\n{textwrap.fill(stop[1], 100) if stop else run.output}")
    return bool(stop) and not run.changed


def _show_nodes() -> bool:
    print(f"\n{'node':10}{'daemon':9}{'handoffs':>9}  the stranger, now named as a monitor")
    admitting = set()
    for node in pool.POOL:
        status = json.loads(shell(node.name, "poolnet-shared-port status --json"))
        handoffs = sum(counts["handed_off"] for counts in status["kinds"].values())
        gets_in = pool.can_connect(pool.GATE.name, node.ipv4)
        admitting |= {node.name} if gets_in else set()
        told = "admitted" if gets_in else "kept out"
        print(f"{node.name:10}{status['implementation']:9}{handoffs:9}  {told}")
    return admitting == {"cm"} and monitor_is_served()


def _show_jobs() -> bool:
    finished, harm = short_jobs.account()
    short_jobs.stop()
    running, harm = jobs.running(), harm + jobs.disturbances()
    print(f"\nShort jobs that finished and returned their file: {finished}")
    print(f"Long jobs still running: {running} of {_SLEEPERS}")
    print(f"Evictions, requeues, second executions and dead shadows: {len(harm)}", *harm, sep="\n")
    is_unharmed = running == _SLEEPERS and not harm
    print("No job was harmed." if is_unharmed else "JOBS WERE HARMED.")
    return is_unharmed


def _show_cure() -> bool:
    jobs.remove_all()
    only = ("--limit=submit1", "--tags=sysctl")
    with configured("submit1", cures.FIVE_PORTS):
        print(f"\nBefore: {cures.strangle()} of {cures.STRANGLED} jobs start, and the rest hang")
        print(
            f"health.yml writes pool-fixes.yml: {cures.prescribed(only[0], pool_smoke_timeout=2)}"
        )
        cures.cure(*only)
        intact = jobs.copy_files(10)
        print(
            f"After site.yml -i pool-fixes.yml: {intact} of 10 new jobs run and return their file"
        )
        cures.clear_strangled()
    play("playbooks/remove.yml", *only)
    return intact == 10
