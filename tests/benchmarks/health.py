"""What health costs a sound host, beside a ping, and a collector of 5,000 nodes."""

import os
import time
from statistics import median

from lab import jobs, pool
from lab.playbooks import PROJECT, run_tool
from lab.podman import shell, wait_for

from .scale.ratio import ratio_row
from .table import Table

ROUNDS, NODES = 5, 5000
# Never called: no job is idle, and health probes no host because a collector lists it.
AD = """\
MyType = "{kind}"
Name = "n{n}.pool.test"
Machine = "n{n}.pool.test"
MyAddress = "<10.77.0.99:9618?sock=n{n}>"
StartdIpAddr = "<10.77.0.99:9618?sock=n{n}>"
Requirements = false

"""


def run_module(module, node):
    command = ("ansible", "-i", str(pool.INVENTORY), node, "-b", "--playbook-dir", "playbooks")
    started = time.monotonic()
    run = run_tool(*command, "-m", module, folder=PROJECT, ANSIBLE_PIPELINING="1")
    return time.monotonic() - started, run


def run_health(node):
    seconds, run = run_module("poolnet.htcondor.health", node)
    assert run.result["status"] == "healthy", run.output
    return seconds


def collector_milliseconds():
    """With its query workers'."""
    fields = shell("cm", "cat /proc/$(pgrep -ox condor_collecto)/stat").split()
    return sum(map(int, fields[13:17])) * 1000 / os.sysconf("SC_CLK_TCK")


def collector_cost(work):
    """Less what it spends meanwhile on the pool."""
    before, started = collector_milliseconds(), time.monotonic()
    work()
    between = collector_milliseconds()
    time.sleep(time.monotonic() - started)
    return 2 * between - before - collector_milliseconds()


def main():
    table = Table(["first", "second", "figure"])
    jobs.start_sleepers(10)
    for node in ("worker1", "submit1", "cm"):
        rounds = [(run_health(node), run_module("ping", node)[0]) for _ in range(ROUNDS)]
        ratio_row(table, f"s on {node}: health / ping", *map(median, zip(*rounds)))
    shell("cm", "condor_off -negotiator")  # It would query all the ads every few seconds.
    for kind, command in (("Machine", "UPDATE_STARTD_AD"), ("DaemonMaster", "UPDATE_MASTER_AD")):
        ads = "".join(AD.format(kind=kind, n=n) for n in range(NODES))
        shell("cm", f"condor_advertise -multiple {command}", stdin=ads)
    masters = "condor_status -master -af Name | wc -l"
    wait_for("the collector to read them all", lambda: int(shell("cm", masters)) > NODES)
    runs = 2 * ROUNDS
    listing = f"for n in $(seq {runs}); do condor_status > /dev/null; done"
    ours = collector_cost(lambda: [run_health("worker1") for _ in range(runs)])
    theirs = collector_cost(lambda: shell("worker1", listing))
    ratio_row(
        table, "collector's ms: a worker's health / condor_status", ours / runs, theirs / runs
    )


if __name__ == "__main__":
    try:
        pool.up()
        main()
    finally:
        pool.down()
