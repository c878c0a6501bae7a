"""A running shared port daemon, with the C programs that load it and receive from it."""

import json
import subprocess
from pathlib import Path
from typing import NamedTuple

from daemon.rig.node import Node
from daemon.rig.processes import children, cpu_seconds, descriptor_count, field
from daemon.rig.tools import PYTHONS, TOOLS

STOCK, FLOOR = "stock", "bare C"


class Outcome(NamedTuple):
    answered: int
    refused: int
    lost: int
    median_wait: float
    seconds: float


def compile_programs():
    for source in Path(__file__).parent.glob("*.c"):
        output = TOOLS / f"bench-{source.stem}"
        subprocess.run(["gcc", "-O2", "-Wall", "-Werror", "-o", output, source], check=True)


def contenders():
    """Each one's name, and the Python that it runs on."""
    ask = "import sys; print('Python %d.%d' % sys.version_info[:2], end='')"
    ours = {
        subprocess.check_output([python / "bin/python3", "-c", ask], text=True): python
        for python in PYTHONS.values()
    }
    return {STOCK: PYTHONS["oldest"], **ours}


def outcome_of(load):
    return Outcome(**json.loads(load.communicate(timeout=600)[0]))


class Contender(Node):
    def __init__(self, name, python):
        super().__init__(python)
        self.name = name
        # A rotation would hide lines from the count.
        self.start(stock=name == STOCK, MAX_SHARED_PORT_LOG=0)

    def become_floor(self, endpoint, request_size):
        self.kill()
        address = f"{self.cookie}/{endpoint}"
        command = [TOOLS / "bench-floor", str(self.port), address, str(request_size)]
        self.spawn(command, stdout=subprocess.PIPE)
        assert self.process.stdout.readline() == b"listening\n"

    def serve(self, name, backlog=4096):
        endpoint = self._launch("endpoint", f"{self.cookie}/{name}", backlog)
        assert endpoint.stdout.readline() == b"listening\n"
        return endpoint

    def load(self, opening, count, at_once, rate=0):
        return self._launch("load", self.port, opening.hex(), count, at_once, rate)

    def hand_off(self, opening, count, at_once):
        """Make `count` handoffs, and return the microseconds of CPU that each took."""
        before = self.total(cpu_seconds)
        outcome = outcome_of(self.load(opening, count, at_once))
        assert outcome.answered == count, (self.name, outcome)
        assert self.is_stock == (self.name == STOCK)
        return (self.total(cpu_seconds) - before) / count * 1e6

    def total(self, measure):
        """The sum over every process of the daemon."""
        return sum(map(measure, [self.process.pid, *children(self.process.pid)]))

    def mebibytes(self):
        return self.total(lambda pid: int(field(pid, "Pss", "smaps_rollup").split()[0])) / 1024

    def descriptors(self):
        return self.total(descriptor_count)

    def _launch(self, program, *arguments):
        command = [TOOLS / f"bench-{program}", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.PIPE)
        self.at_exit(process.wait)
        self.at_exit(process.kill)
        return process
