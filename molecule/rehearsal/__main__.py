"""python -m rehearsal FOLDER"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from pathlib import Path

from lab.playbooks import PROJECT
from lab.podman import LabError
from lab.pool import down

from .folder import read_site
from .report import faults, report
from .run import rehearse

_NOT_REHEARSED = 2


def _main(given: argparse.Namespace) -> int:
    site = read_site(given.folder)
    if os.geteuid() != 0:
        raise LabError("the lab needs root, for its network and for systemd in its containers")
    describe = ["git", "-C", str(PROJECT), "describe", "--always", "--dirty"]
    product = subprocess.check_output(describe, text=True).strip()
    given.output.mkdir(parents=True, exist_ok=True)
    text_file, log_file = given.output / "rehearsal.txt", given.output / "ansible.log"
    for earlier in (text_file, log_file):  # Nobody must take it for this rehearsal's.
        earlier.unlink(missing_ok=True)
    try:
        rehearsal = rehearse(site)
    finally:
        if not given.keep:
            down()
    text_file.write_text(report(rehearsal, product))
    log_file.write_text("".join(step.run.output for step in rehearsal.steps if step.run))
    print(f"\n{text_file.read_text()}\nThis is in {text_file}, and Ansible's output in {log_file}.")
    return 1 if faults(rehearsal) else 0


parser = argparse.ArgumentParser(prog="python -m rehearsal", description="See docs/rehearsal.md.")
parser.add_argument("folder", type=Path)
parser.add_argument("--output", type=Path, default=PROJECT / "dist/rehearsal", help="a folder")
parser.add_argument("--keep", action="store_true", help="leave the nodes up")
try:
    sys.exit(_main(parser.parse_args()))
except (LabError, OSError) as error:
    print(f"rehearsal: {error}", file=sys.stderr)
    sys.exit(_NOT_REHEARSED)
