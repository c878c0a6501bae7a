"""python -m lab image | up | busy | down | demo"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable

from . import image, short_jobs
from .demo import demo
from .podman import LabError
from .pool import down, up

_COMMANDS: dict[str, Callable[[], None]] = {
    "image": image.build,
    "up": up,
    "busy": short_jobs.start,
    "down": down,
    "demo": demo,
}

parser = argparse.ArgumentParser(
    prog="python -m lab", description="An HTCondor pool in containers."
)
parser.add_argument("command", choices=_COMMANDS)
command = _COMMANDS[parser.parse_args().command]
if os.geteuid() != 0:
    sys.exit("The lab needs root, for its network and for systemd in its containers.")
try:
    command()
except LabError as error:
    sys.exit(f"lab: {error}")
