"""`make demo`: take over a busy pool, guard it, give it back, and show that no job was harmed."""

from __future__ import annotations

import re
import textwrap
import time
from typing import Any

from . import black_holes, health, jobs, pool, short_jobs, watchers
from .callers import monitor_is_served
from .nodes import serving
from .playbooks import PROJECT, Run, attempt, play
from .podman import LabError, wait_for

_SLEEPERS = 4
_LOG = pool.STATE.with_name("demo.log")
_ENFORCE = ("--tags=firewall", "-e", "pool_firewall_action=drop")


def demo() -> None:
    started = time.monotonic()

    def step(number: int, text: str) -> None:
        print(f"[{number}/9, {time.monotonic() - started:.0f} s] {text}", flush=True)

    step(1, "Starting a central manager, a submit node and two workers, on the stock daemon")
    pool.up()
    _LOG.write_text("")
    jobs.start_sleepers(_SLEEPERS)
    short_jobs.start(at_once=5)
    _say(f"{_SLEEPERS} long jobs run, and ten slots of 1-2 s jobs that each return a file.")
    step(2, "site.yml takes the pool over, one worker first and the central manager last")
    _run("site.yml", poolnet_batches="1,100%")
    all_well = _show_daemons("python")
    step(3, f"A stranger, {pool.GATE.ipv4}, runs condor_status. Then health.yml")
    all_well &= _show_health()
    step(4, "site.yml with pool_firewall_action=drop stops at that stranger")
    all_well &= _show_stop()
    step(5, "The same, with the stranger in poolnet_monitor_networks")
    _run("site.yml", *_ENFORCE, poolnet_monitor_networks=pool.GATE.ipv4)
    all_well &= _show_admitted()
    step(6, "remove.yml gives the pool back")
    _run("playbooks/remove.yml", poolnet_batches="1,100%")
    all_well &= _show_daemons("stock")
    step(7, "Reading the job logs and the SchedLog")
    all_well &= _show_jobs()
    step(
        8, "With only the watchers added, worker2 is unplugged for 45 s. Then: poolnet-health pool"
    )
    all_well &= _show_incident()
    step(9, "For 30 s worker2 cannot reach a service that jobs need: without the gate, and with it")
    all_well &= _show_gate()
    print(f"Ansible's own output is in {_LOG.relative_to(PROJECT)}.")
    print("To go on: make lab-play PLAY=site (or smoke, health, remove). To stop: make lab-down")
    if not all_well:
        raise LabError("the demo did not go as it should; see above")


def _say(text: str) -> None:
    print(textwrap.fill(text, 100, initial_indent="    ", subsequent_indent="      "), flush=True)


def _logged(run: Run) -> Run:
    with _LOG.open("a") as log:
        log.write(run.output)
    return run


def _run(playbook: str, *options: str, **variables: Any) -> None:  # noqa: ANN401
    run = _logged(attempt(playbook, *options, **variables))
    if run.status:
        raise LabError(f"{playbook} failed; its output is in {_LOG}")
    _say(re.findall(r"(?m)^\w+\.yml: \d+ hosts.*", run.output)[0])


def _show_daemons(wanted: str) -> bool:
    nodes = [node.name for node in pool.POOL if serving(node.name).kind == wanted]
    _say(f"{'Our' if wanted == 'python' else 'The stock'} daemon serves on {', '.join(nodes)}.")
    return len(nodes) == len(pool.POOL)


def _show_health() -> bool:
    is_served = monitor_is_served()
    run, report = health.fleet()
    _say(re.findall(rf"(?m)^{report['status'].upper()}: .*", _logged(run).output)[0])
    calls = [each for each in report["hosts"]["cm"]["callers"] if each["address"] == pool.GATE.ipv4]
    told = "on record at cm" if calls else "NOT ON RECORD"
    _say(f"The stranger {'is served' if is_served else 'IS NOT SERVED'}, and its call is {told}.")
    return is_served and run.status == 0 and bool(calls)


def _show_stop() -> bool:
    run = _logged(attempt("site.yml", *_ENFORCE))
    stop = re.search(r"(?m)^  (cm: The new rules would shut out .*?none was changed\.)", run.output)
    _say(stop[1] if stop else "IT DID NOT STOP.")
    return bool(stop) and not run.changed


def _show_admitted() -> bool:
    admitting = [node.name for node in pool.POOL if pool.can_connect(pool.GATE.name, node.ipv4)]
    _say(f"The stranger now reaches only {', '.join(admitting)}.")
    return admitting == ["cm"] and monitor_is_served()


def _show_jobs() -> bool:
    finished, harm = short_jobs.account()
    short_jobs.stop()
    running, harm = jobs.running(), harm + jobs.disturbances()
    _say(f"{finished:,} short jobs returned their file, and {running} long jobs still run.")
    _say(f"Evictions, requeues, second executions and dead shadows: {len(harm)} {'; '.join(harm)}")
    is_unharmed = running == _SLEEPERS and not harm
    _say("No job was harmed." if is_unharmed else "JOBS WERE HARMED.")
    return is_unharmed


def _show_gate() -> bool:
    black_holes.serve()
    failures = {}
    for has_gate, words in ((False, "Without the gate"), (True, "With pool_watch_gate: true")):
        variables = {"pool_watch_needs": black_holes.NEEDS, "pool_watch_gate": has_gate}
        _logged(play("site.yml", "--tags=watch", **variables))
        # Each takes six of a worker's cores, so four run there at once.
        folder = jobs.submit(f"{black_holes.NEEDY}request_cpus = 6\n", 200)
        wait_for("the workers to be full", lambda: jobs.running() == 8)
        with black_holes.without_the_service("worker2"):
            time.sleep(30)
        failures[has_gate] = jobs.as_user(f"cat {folder}/job.log").count("(return value 1)")
        _say(f"{words}: {failures[has_gate]} of the jobs failed.")
        jobs.remove_all()
    return failures[True] <= 4 < failures[False]


def _show_incident() -> bool:
    jobs.remove_all()
    _logged(play("site.yml", "--tags=watch"))
    began = time.time()
    ids = watchers.cut_off_under_jobs()
    watchers.wait_until_over(began)
    time.sleep(20)  # for the worker's next ad
    told = watchers.command("submit1", f"pool --since {time.time() - began:.0f}s")[1]
    print(textwrap.indent(told.partition("\n\n[")[1].strip() + told.partition("\n\n[")[2], "    "))
    watchers.remove_jobs()
    return all(ids[effect] in told for effect in ("reran", "disconnected", "delayed"))
