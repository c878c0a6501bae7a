"""python -m campaign plan SEED | run SEED | replay RECORDING"""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from lab.playbooks import PROJECT
from lab.podman import LabError
from lab.pool import down

from . import recording, seeds
from .draw.pool import FEWEST_NODES, MOST_NODES
from .draw.schedule import draw_plan
from .judge.score import Score
from .judge.scorecard import details, scorecard
from .live import product
from .live.run import run


def _plan(given: argparse.Namespace) -> None:
    plan = draw_plan(given.seed, given.nodes, given.minutes)
    print(*plan.pool.hosts, sep="\n")
    print(*(f"{act.start}: {act}, for {act.seconds} s" for act in plan.acts), sep="\n")


def _run(given: argparse.Namespace) -> None:
    if os.geteuid() != 0:
        raise LabError("the lab needs root, for its network and for systemd in its containers")
    plan, name = draw_plan(given.seed, given.nodes, given.minutes), product.name_of(given.product)
    is_first_try = seeds.claim(given.seed, f"{name} {given.nodes} {given.minutes}")
    try:
        recorded = run(plan, given.product, is_first_try=is_first_try, has_gate=given.gate)
    finally:
        if not given.keep:
            down()
    path = PROJECT / "dist/campaign" / f"{given.seed}-{recorded.product}.xz"
    recording.save(recorded, path)
    print(f"Recorded in {path}\n\n{scorecard(Score(recorded))}")


def _replay(given: argparse.Namespace) -> None:
    recorded = recording.load(given.recording)
    if not given.as_told:
        # A campaign has to run whatever state the tree's engine is in.
        from .engine import explained_again  # noqa: PLC0415

        recorded = explained_again(recorded)
    score = Score(recorded)
    print(f"{details(score)}\n\n{scorecard(score)}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m campaign", description="See molecule/campaign/README.md."
    )
    commands = parser.add_subparsers(required=True)
    plan = commands.add_parser("plan", help="show what a seed draws")
    live = commands.add_parser("run", help="run a seed in the lab, record it and score it")
    for command in (plan, live):
        command.add_argument("seed", type=int)
        command.add_argument("--nodes", type=_nodes, default=18)
        command.add_argument("--minutes", type=_minutes, default=30)
    live.add_argument("--product", default=product.WORKING_TREE, help="a git revision")
    live.add_argument("--gate", action="store_true", help="set pool_watch_gate")
    live.add_argument("--keep", action="store_true", help="leave the lab up")
    replay = commands.add_parser("replay", help="score this tree's engine on a recording")
    replay.add_argument("recording", type=Path)
    replay.add_argument("--as-told", action="store_true", help="score what was told at the time")
    for command, action in ((plan, _plan), (live, _run), (replay, _replay)):
        command.set_defaults(action=action)
    return parser


def _nodes(text: str) -> int:
    return _between(text, FEWEST_NODES, MOST_NODES)


def _minutes(text: str) -> int:
    return _between(text, 3, 120)


def _between(text: str, least: int, most: int) -> int:
    if not (text.strip().isdecimal() and least <= int(text) <= most):
        raise argparse.ArgumentTypeError(f"{text!r} must be a number from {least} to {most}")
    return int(text)


arguments = _parser().parse_args()
try:
    arguments.action(arguments)
except (LabError, OSError, recording.RecordingError) as error:
    sys.exit(f"campaign: {error}")
