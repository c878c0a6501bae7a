"""Runs atheris on each parser for a bounded time: python -m fuzz [--seconds N]."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ansible_collections"]):
    from .targets import TARGETS

FINDINGS = Path("dist/fuzz")


def fuzz_in_a_child(target, seconds):
    """libFuzzer ends its process when it is done, so each target needs one."""
    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate(TARGETS[target]):
            Path(corpus, str(index)).write_bytes(seed)
        name = target.__name__
        options = [f"-max_total_time={seconds}", "-timeout=10", "-seed=1"]
        options.append(f"-artifact_prefix={FINDINGS}/{name}-")
        command = [sys.executable, "-m", "fuzz", "--target", name, corpus, *options]
        done = subprocess.run(command, capture_output=True, errors="replace", check=False)
    runs = re.search(r"^Done (\d+) runs", done.stderr, re.M)
    if done.returncode or not runs:
        print(f"{name}: FAILED\n{done.stdout}{done.stderr[-2000:]}", flush=True)
        return False
    print(f"{name}: {int(runs[1]):,} inputs, no fault", flush=True)
    return True


def main():
    by_name = {target.__name__: target for target in TARGETS}
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__, allow_abbrev=False)
    parser.add_argument("--seconds", type=int, default=20, help="for each parser")
    parser.add_argument("--target", choices=by_name, help="run one; the rest goes to libFuzzer")
    options, rest = parser.parse_known_args()
    if options.target:
        atheris.Setup([sys.argv[0], *rest], by_name[options.target])
        atheris.Fuzz()
    FINDINGS.mkdir(parents=True, exist_ok=True)
    passed = [fuzz_in_a_child(target, max(1, options.seconds)) for target in TARGETS]
    return 0 if all(passed) else 1


sys.exit(main())
