"""Measures how the cost of a run grows with the pool."""

import argparse

from lab import pool

from ..table import Table
from . import controller, on_lab

PARTS = {
    "operations": on_lab.operations,
    "limit": on_lab.one_host_of_many,
    "peer": on_lab.beside_ansible_posix,
    "nodes": on_lab.more_nodes,
    "controller": controller.beside_the_last_release,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    names = parser.parse_args().only
    table = Table(["first", "second", "figure"])
    try:
        for name in names:
            PARTS[name](table)
    finally:
        pool.down()


if __name__ == "__main__":
    main()
