"""Measures the daemon beside stock."""

import argparse
import contextlib
from pathlib import Path
from statistics import median

from daemon.rig.sandbox import enter_sandbox
from daemon.rig.tools import require_tools
from daemon.rig.wire import AUTHENTICATE

from . import scenarios
from .contender import FLOOR, STOCK, Contender, compile_programs, contenders
from .plot import plot
from .scenarios import SCHEDD, TO_SCHEDD
from .table import Table

PYTHON_OF = contenders()
OURS = [name for name in PYTHON_OF if name != STOCK]


@contextlib.contextmanager
def running(name):
    with Contender(name, PYTHON_OF.get(name, PYTHON_OF[STOCK])) as daemon:
        if name == FLOOR:
            daemon.become_floor(SCHEDD, len(TO_SCHEDD) - len(AUTHENTICATE))
        daemon.serve(SCHEDD)
        yield daemon


def on_each(names, scenario):
    results = {}
    for name in names:
        with running(name) as daemon:
            results[name] = scenario(daemon)
    return results


def each(results, pick):
    return {name: pick(result) for name, result in results.items()}


def paired_ratio(above, below):
    return median(a / b for a, b in zip(above, below))


def cpu(table):
    with contextlib.ExitStack() as stack:
        daemons = [stack.enter_context(running(name)) for name in (*PYTHON_OF, FLOOR)]
        for daemon in daemons:
            daemon.serve("collector")
        panels = {
            "64 clients": scenarios.cpu_rounds(daemons, TO_SCHEDD, 5000, 64),
            "1 client": scenarios.cpu_rounds(daemons, TO_SCHEDD, 1500, 1),
            "64 clients, default route": scenarios.cpu_rounds(daemons[:-1], AUTHENTICATE, 3000, 64),
        }
    for title, rounds in panels.items():
        ratios = {name: paired_ratio(rounds[STOCK], rounds[name]) for name in rounds}
        table.row(f"CPU µs per handoff, {title}", each(rounds, median), "{:.0f}")
        table.row(f"stock / this, {title}", ratios, "{:.2f}")
    return panels


def crowd(table):
    def beside_a_twin(daemon):
        with running(daemon.name) as twin:
            return scenarios.crowded(daemon, twin)

    results = on_each(PYTHON_OF, beside_a_twin)
    ratios = each(results, lambda result: paired_ratio(result.cpu, result.cpu_alone))
    memory = each(results, lambda result: result.mebibytes)
    table.row("CPU with 10,000 stalled clients / with none", ratios, "{:.2f}")
    table.row("PSS MiB with those clients", memory, "{:.1f}")
    return {"64 clients and 10,000 stalled ones": each(results, lambda result: result.cpu)}


def start(table):
    rounds = [
        {name: scenarios.start(name, python) for name, python in PYTHON_OF.items()}
        for _ in range(scenarios.ROUNDS)
    ]
    titles = ("ms to the ad file", "CPU ms to the ad file", "ms to the first handoff")
    for index, title in enumerate(titles):
        times = {name: [starts[name][index] for starts in rounds] for name in PYTHON_OF}
        ratios = {name: paired_ratio(times[name], times[STOCK]) for name in OURS}
        table.row(f"start: {title}", each(times, median), "{:.0f}")
        table.row("this / stock", ratios, "{:.1f}")


def stall(table):
    results = on_each(PYTHON_OF, scenarios.stall)
    lost, wait, lines = (dict(zip(results, column)) for column in zip(*results.values()))
    table.row("endpoint stopped 5 s: clients lost", lost, "{:,}")
    table.row("meanwhile, another endpoint's median ms", wait, "{:.1f}")
    table.row("log lines", lines, "{:,}")


def reloads(table):
    results = on_each(PYTHON_OF, scenarios.reloads_and_upgrades)
    failed = each(results, lambda outcome: outcome.refused + outcome.lost)
    made = each(results, lambda outcome: outcome.answered + outcome.refused + outcome.lost)
    table.row("10 reloads and 10 upgrades: connections made", made, "{:,}")
    table.row("of those, refused or lost", failed, "{:,}")
    gaps = on_each(OURS, scenarios.crash_gap)
    table.row("worker killed: longest wait, ms", gaps, "{:.0f}")
    lost = on_each(OURS, scenarios.lost_with_the_worker)
    table.row("killed with 10,000 at a stopped endpoint: lost", lost, "{:,}")


def soak(table):
    counts = {STOCK: 100_000, OURS[0]: 1_000_000}
    results = on_each(counts, lambda daemon: scenarios.soak(daemon, counts[daemon.name]))
    descriptors = each(results, lambda samples: (samples[0][0], samples[-1][0]))
    memory = each(results, lambda samples: (samples[0][1], samples[-1][1]))
    table.row("long run: handoffs", counts, "{:,}")
    table.row(
        "descriptors after a tenth and at the end",
        descriptors,
        "{0[0]}, {0[1]}",
    )
    table.row(
        "PSS MiB after a tenth and at the end",
        memory,
        "{0[0]:.1f}, {0[1]:.1f}",
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("dist/performance.png"))
    options = parser.parse_args()
    require_tools()
    compile_programs()
    enter_sandbox()
    table = Table([STOCK, *OURS, FLOOR])
    plot({**cpu(table), **crowd(table)}, options.plot)
    for rows in (start, stall, reloads, soak):
        rows(table)
    print(f"\nPlot: {options.plot}")


if __name__ == "__main__":
    main()
