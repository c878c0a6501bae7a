"""One rehearsal, from the site's folder to what was seen."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass, field

from lab import image
from lab.nodes import serving, snapshot
from lab.playbooks import Run
from lab.podman import LabError, shell
from lab.pool import new_lab

from . import controller, pool, work
from .config import Replaced
from .folder import VARIABLES, Site
from .hosts import SUBMIT, Host

_JOBS_BEFORE = 10


@dataclass
class Step:
    name: str
    run: Run | None
    seconds: float
    finished: int
    harm: list[str]
    daemons: dict[str, str | None]  # the shared port daemon of each host afterwards


@dataclass
class Rehearsal:
    hosts: list[Host]
    htcondor: str
    replaced: dict[str, list[Replaced]]  # by the host, or for the variables
    left_out: list[str]
    steps: list[Step] = field(default_factory=list)
    not_restored: list[str] = field(default_factory=list)


def rehearse(site: Site) -> Rehearsal:
    _say("Starting the nodes")
    image.build()
    new_lab()
    controller.start(site)
    configs = pool.start_nodes(site)
    hosts = [config.host for config in configs]
    inventory = controller.Inventory(hosts, site)
    jobs = work.Work(hosts, inventory.job_commands(next(h for h in hosts if h.name == SUBMIT)))
    _say("Starting HTCondor, and trying a job")
    pool.make_it_run(configs, jobs, _say)
    unused = [
        f"{VARIABLES} of {name}: the lab has no such group." for name in inventory.unused_groups
    ]
    rehearsal = Rehearsal(
        hosts=hosts,
        htcondor=shell(SUBMIT, "condor_version").split()[1],
        replaced={each.host.hostname: each.replaced for each in configs}
        | {VARIABLES: inventory.replaced},
        left_out=site.left_out + unused,
    )
    _take_over_and_give_back(rehearsal, jobs)
    return rehearsal


def _take_over_and_give_back(rehearsal: Rehearsal, jobs: work.Work) -> None:
    _say("Running jobs on HTCondor's own daemons")
    began = time.monotonic()
    jobs.start()
    if idle := jobs.idle_workers(_JOBS_BEFORE):
        raise LabError(
            f"short jobs do not run beside a long one on {idle[0]}, so nothing was tried"
        )
    _add_step(rehearsal, "Before", None, began, [])
    before = snapshot(rehearsal.hosts)
    for name in ("site", "health", "remove"):
        _say(f"Running {name}.yml")
        began = time.monotonic()
        run = controller.playbook(name)
        harm = [f"{worker}: no more jobs finish" for worker in jobs.idle_workers()]
        if name == "remove":
            harm += [
                f"{worker}: its long job's file is not back" for worker in jobs.end_long_jobs()
            ]
        _add_step(rehearsal, f"{name}.yml", run, began, harm)
    after = snapshot(rehearsal.hosts)
    names = {host.name: host.hostname for host in rehearsal.hosts}
    for word, lines in (("now", after - before), ("before", before - after)):
        rehearsal.not_restored += [f"{names[node]}, {word}: {line}" for node, line in sorted(lines)]


def _add_step(
    rehearsal: Rehearsal, name: str, run: Run | None, began: float, harm: list[str]
) -> None:
    so_far, earlier = work.account(), rehearsal.steps
    new_harm = Counter(so_far.harm) - Counter(each for step in earlier for each in step.harm)
    step = Step(
        name=name,
        run=run,
        seconds=time.monotonic() - began,
        finished=so_far.finished - sum(step.finished for step in earlier),
        harm=[*new_harm.elements(), *harm],
        daemons={host.hostname: serving(host.name).kind for host in rehearsal.hosts},
    )
    earlier.append(step)


def _say(text: str) -> None:
    print(time.strftime("%T"), text, flush=True)
