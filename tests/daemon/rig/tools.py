"""The programs that `make daemon-tools` installs."""

import os
from pathlib import Path

TOOLS = Path(os.environ.get("POOLNET_TOOLS", "/var/cache/poolnet-dev"))
HTCONDOR = TOOLS / "htcondor-25"
LIBEXEC = HTCONDOR / "libexec/condor"
STOCK = LIBEXEC / "condor_shared_port"
PROMTOOL = TOOLS / "promtool/usr/bin/promtool"
PYTHONS = {age: TOOLS / f"python-{age}" for age in ("oldest", "newest")}
REPOSITORY = Path(__file__).resolve().parents[3]


def require_tools():
    for path in (STOCK, PROMTOOL, *PYTHONS.values()):
        if not path.exists():
            raise RuntimeError(f"{path} is missing: run `make daemon-tools`")
