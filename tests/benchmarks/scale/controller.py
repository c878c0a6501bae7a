"""What a run that changes nothing costs the controller, beside 0.2.0 and beside a ping.

The CPU is that of ansible-playbook, its forks and their ssh clients. The nodes' is not in it.
"""

import resource
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from daemon.rig.builds import RELEASES
from lab import pool
from lab.playbooks import PROJECT
from package.copies import succeed

from .on_lab import ROUNDS, grown_inventory
from .ratio import ratio_row

FEW, MANY, FLEET, FORKS = 8, 14, 5000, 50
PIPELINING = {"ANSIBLE_PIPELINING": "true"}  # as ours has


def cpu_seconds(*command, **options):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    done = succeed(*command, **options)
    assert not done.changed, done.output
    return spent() - before, len(done.output.splitlines())


def measure(*command, **options):
    """The CPU for FEW hosts, that for each further worker, and the lines printed for FEW."""
    few = "--limit=all," + ",".join(f"!worker{n}" for n in range(FEW - 1, MANY - 1))
    asked = (*command, "-i", pool.INVENTORY)
    rounds = [
        [cpu_seconds(*asked, *more, **options) for more in ([few], [])] for _ in range(ROUNDS)
    ]
    at_few, at_many = (median(seconds for seconds, _lines in each) for each in zip(*rounds))
    return at_few, (at_many - at_few) / (MANY - FEW), rounds[0][0][1]


def beside_the_last_release(table):
    pool.up(MANY)
    site = ("ansible-playbook", "site.yml")
    at_once = ("-i", pool.INVENTORY, "-epoolnet_batches=100%", "--skip-tags=smoke")
    with tempfile.TemporaryDirectory() as folder:
        tree = subprocess.check_output(["git", "archive", RELEASES["0.2.0"]], cwd=PROJECT)
        subprocess.run(["tar", "-x"], input=tree, cwd=folder, check=True)
        succeed(*site, *at_once, folder=Path(folder))
        old = measure(*site, folder=Path(folder))
    succeed(*site, *at_once)
    now, ping = measure(*site), measure("ansible", "all", "-b", "-m", "ping", **PIPELINING)
    labels = (f"CPU s at {FEW} hosts", "CPU s for each further worker", f"lines at {FEW} hosts")
    for label, ours, before, floor in zip(labels, now, old, ping):
        ratio_row(table, f"{label}: now / 0.2.0", ours, before)
        ratio_row(table, f"{label}: now / ping", ours, floor)
    _estimate(table, now)


def _estimate(table, measured):
    """Ansible's work for a host grows with the play, so this times it in a play of that size."""
    skipped = [{"hosts": "all", "gather_facts": False, "tasks": [{"fail": None, "when": False}]}]
    playbook = pool.STATE / "skipped.yml"
    playbook.write_text(str(skipped))
    each = {}
    for size in (FLEET, 100):
        run = ("ansible-playbook", playbook, "-i", grown_inventory(size), f"--forks={FORKS}")
        each[size] = cpu_seconds(*run)[0] / size
    ratio_row(table, f"CPU s for a fork, in a play of {FLEET:,} hosts / of 100", *each.values())
    check = ("ansible-playbook", "site.yml", "--tags=none", "-i", grown_inventory(FLEET))
    at_few, further, _lines = measured
    total = at_few + (FLEET - FEW) * (further + max(0, each[FLEET] - each[100]))
    checking = cpu_seconds(*check)[0]
    table.row(f"CPU s to check the variables of {FLEET:,} hosts", {"figure": checking}, "{:.1f}")
    table.row(f"estimated CPU s for {FLEET:,} hosts", {"figure": total + checking}, "{:.0f}")
