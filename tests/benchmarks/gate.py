"""A sound pool with failing users' jobs, in which two workers have the gate and two do not."""

import argparse
import itertools
import json
import sys
import time

from lab import black_holes, jobs, pool, watchers
from lab.black_holes import BROKEN, NEEDS, NEEDY, WORKERS
from lab.playbooks import play
from lab.podman import shell

from .scale.ratio import ratio_row
from .table import Table

GATED, PLAIN = WORKERS[:2], WORKERS[2:]
FAILS_AT_RANDOM = NEEDY.replace("nc -z", "test $RANDOM_INTEGER(0, 2) = 0 && nc -z")
FAILING = [
    *(f'{BROKEN}requirements = Machine == "{each}.pool.test"\n' for each in WORKERS),
    FAILS_AT_RANDOM,
    f"{BROKEN}max_retries = 1\n",
    f"{BROKEN}transfer_output_files = missing\n",
    "executable = /no/such/program\ntransfer_executable = false\n",
    "executable = /bin/sh\ntransfer_executable = false\narguments = \"-c 'kill -9 0'\"\n",
]


def keep_busy(minutes):
    """Failing jobs go first, a cluster of 25 every two minutes."""
    end, failing = time.monotonic() + 60 * minutes, itertools.cycle(FAILING)
    while time.monotonic() < end:
        jobs.submit(f"{next(failing)}priority = 1\n", 25)
        idle = jobs.as_user("condor_q -constraint 'JobStatus == 1' -af ProcId").split()
        if len(idle) < 200:
            jobs.submit(NEEDY, 200)
        time.sleep(min(120, max(0, end - time.monotonic())))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gate", description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    minutes, table = parser.parse_args().minutes, Table(["first", "second", "figure"])
    black_holes.up()
    play("site.yml", "--tags=watch")
    only = f"--limit={','.join(GATED)}"
    play("site.yml", "--tags=watch", only, pool_watch_gate=True, pool_watch_needs=NEEDS)
    keep_busy(minutes)
    ended = jobs.as_user("condor_history -af ExitCode LastRemoteHost").splitlines()
    good = [each for each in ended if each.startswith("0 ")]
    gated, plain = (sum(f"@{w}." in run for run in good for w in half) for half in (GATED, PLAIN))
    ratio_row(table, "jobs that did well: with the gate / without", gated, plain)
    failed = len(ended) - len(good) + len(jobs.as_user("condor_q -held -af ProcId").split())
    closings = sum(
        int(shell(each, "journalctl -u poolnet-watch | grep -c 'worker_closed began' || true"))
        for each in GATED
    )
    told = watchers.asked("submit1", "pool --since all")["incidents"]
    alarms = [each for each in told if each["severity"] != "info"]
    print(f"{failed:,} jobs failed. {closings} closings, and {len(alarms)} incidents.")
    print(*(json.dumps(each)[:600] for each in alarms), sep="\n")
    return bool(closings or alarms)


if __name__ == "__main__":
    try:
        sys.exit(main())
    finally:
        pool.down()
