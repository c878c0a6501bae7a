"""A large pool of real nodes is taken over, changed and given back under jobs, beside a ping.

The pool and its jobs are the campaign's, so HTCondor's timers are its defaults.
"""

import argparse
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from campaign.draw.pool import MOST_NODES, draw_pool
from campaign.judge.event_log import read_jobs
from campaign.judge.truth import ended_by_itself
from campaign.live import nodes, work
from campaign.plan import Plan
from lab.playbooks import PROJECT, Run, environment
from lab.pool import INVENTORY, down

from .table import Table

SEED, FORKS, FIRST_WORKERS, FLEET = 1, 10, 2, 5000
FEWEST_NODES = 40  # Until the forks have had several turns, a further worker takes no more time.
PING = ("ansible", "--become", "-m", "ping")
SITE, REMOVE = ("ansible-playbook", "site.yml"), ("ansible-playbook", "playbooks/remove.yml")
ONE_VARIABLE = "-epoolnet_nat_idle_timeout=240"


class Cost(NamedTuple):
    cpu: float  # of Ansible, its forks and their SSH clients
    forks_cpu: float  # without the main process, which spins while every fork is busy
    seconds: float


def cost_of(command, *arguments, changes):
    """The jobs' feeders start processes too, so this waits for Ansible alone."""
    began = time.monotonic()
    with subprocess.Popen(
        [*command, *arguments, "-i", INVENTORY, f"--forks={FORKS}"],
        cwd=PROJECT,
        env=environment() | {"ANSIBLE_PIPELINING": "true"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        output = process.stdout.read()
        # The kernel keeps a process's own time and its children's apart until it is reaped.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(") ")[2].split()[11:15]
    status, cpu = process.returncode, [int(each) / os.sysconf("SC_CLK_TCK") for each in ticks]
    assert (status, len(Run(status, output).changed)) == (0, changes), output
    return Cost(sum(cpu), sum(cpu[2:]), time.monotonic() - began)


def for_each_further(few, many, further):
    return Cost(*((more - less) / further for less, more in zip(few, many)))


def measure(pool):
    names = [host.name for host in pool.having("worker")]
    first, rest = names[:FIRST_WORKERS], names[FIRST_WORKERS:]
    size, further = len(pool.members), len(rest) - len(first)
    table = Table(["CPU s", "forks' CPU s", "s", "CPU / ping's", "forks' / ping's"])

    def row(label, cost, ping=None):
        figures = {"CPU s": cost.cpu, "forks' CPU s": cost.forks_cpu, "s": cost.seconds}
        if ping:
            figures["CPU / ping's"] = cost.cpu / ping.cpu
            figures["forks' / ping's"] = cost.forks_cpu / ping.forks_cpu
        table.row(label, figures, "{:.2f}")
        return cost

    def pings():
        costs = (cost_of(PING, ",".join(each), changes=0) for each in (first, rest))
        return for_each_further(*costs, further)

    cost_of(PING, pool.having("manager")[0].name, changes=0)  # Python compiles Ansible once.
    new_login = row("Ping, for each further worker, with a new login", pings())
    ping = row("Ping, for each further worker, on a standing login", pings())
    few, many = (
        row(
            f"First run on {len(each)} workers",
            cost_of(SITE, f"--limit={','.join(each)}", changes=len(each)),
        )
        for each in (first, rest)
    )
    each = row("First run, for each further worker", for_each_further(few, many, further), ping)
    row("the same, beside a ping with a new login", each, new_login)
    row(f"the same, times {FLEET:,}", Cost(*(figure * FLEET for figure in each)))
    servers = size - len(names)
    row(f"First run on the {servers} servers, of {size} hosts", cost_of(SITE, changes=servers))
    row("One variable changed on all", cost_of(SITE, ONE_VARIABLE, changes=size))
    row("Removal from all", cost_of(REMOVE, changes=size))


def runs_and_harm(pool):
    jobs = read_jobs(work.event_logs(pool), pool).values()
    runs = [(job, run) for job in jobs for run in job.runs]
    harm = [
        f"job {job.id} on {run.worker}: {', '.join(run.endings) or 'disconnected'}"
        for job, run in runs
        if run.disconnections or (run.endings and not ended_by_itself(job, run))
    ]
    return sum(bool(run.endings) for _job, run in runs), harm


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.rollout", description=__doc__)
    parser.add_argument("--nodes", type=int, default=100)
    size = parser.parse_args().nodes
    if not FEWEST_NODES <= size <= MOST_NODES:
        parser.error(f"--nodes must be from {FEWEST_NODES} to {MOST_NODES}")
    plan = Plan(SEED, 0, draw_pool(SEED, size), ())
    stop = threading.Event()
    with ThreadPoolExecutor() as threads:
        try:
            nodes.up(plan.pool)
            fed = [threads.submit(work.feed, plan, one, stop) for one in plan.pool.having("submit")]
            work.wait_until_busy(plan.pool)
            measure(plan.pool)
            time.sleep(60)  # Each short job that ran through the removal has ended by then.
            ended, harm = runs_and_harm(plan.pool)
        finally:
            stop.set()
            down()
    for feeder in fed:
        feeder.result()
    print(f"{ended:,} runs of jobs ended, and {len(harm)} were harmed.", *harm, sep="\n")
    sys.exit(1 if harm or not ended else 0)


if __name__ == "__main__":
    main()
