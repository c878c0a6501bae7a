"""The programs that `make daemon-tools` installs. `make test-matrix` chooses other versions."""

import os
import subprocess
from pathlib import Path

TOOLS = Path(os.environ.get("POOLNET_TOOLS", "/var/cache/poolnet-dev"))
HTCONDOR_SERIES = int(os.environ.get("POOLNET_HTCONDOR", "25"))
HTCONDOR = TOOLS / f"htcondor-{HTCONDOR_SERIES}"
LIBEXEC = HTCONDOR / "libexec/condor"
STOCK = LIBEXEC / "condor_shared_port"
PROMTOOL = TOOLS / "promtool/usr/bin/promtool"
PYTHONS = {
    name: TOOLS / f"python-{name}"
    for name in os.environ.get("POOLNET_PYTHONS", "oldest newest").split()
}
ANY_PYTHON = next(iter(PYTHONS.values()))
REPOSITORY = Path(__file__).resolve().parents[3]


def require_tools():
    for path in (STOCK, PROMTOOL, *PYTHONS.values()):
        if not path.exists():
            raise RuntimeError(f"{path} is missing: run `make daemon-tools`")


def promtool(*arguments, text=None):
    done = subprocess.run(
        [PROMTOOL, *arguments], input=text, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
