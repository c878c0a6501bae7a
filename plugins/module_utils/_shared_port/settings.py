"""The drop-in that has the master start our daemon, for as long as the daemon's file is whole."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from .._condor.config import config_files
from .._condor.dropin import DropIn, render
from .._condor.master import OUR_PROGRAM_NAME
from .._condor.our_files import assignments
from .._node.changes import read_text

PROGRAM = Path("/usr/local/sbin", OUR_PROGRAM_NAME)
SHARING = "USE_SHARED_PORT"
MANAGED = "POOLNET_MANAGES_SHARED_PORT"
IS_WHOLE = "POOLNET_DAEMON_IS_WHOLE"
FOR_STOCK = (MANAGED, SHARING, "SHARED_PORT_PORT")
_TURNED_OFF = re.compile(rf"^\s*{SHARING}\s*=\s*(?!t|y|1)\S", re.IGNORECASE | re.MULTILINE)
# The command must never fail, which would stop the master. For its status, see launcher.sh.
_WHILE_WHOLE = f"""\
# If our daemon's file is lost or damaged, the master starts the stock daemon.
if $(IsMaster)
include command : "/bin/sh -c '{PROGRAM} --is-whole > /dev/null 2>&1; \
[ $? = 42 ] && echo {IS_WHOLE}=True; true'"
else
{IS_WHOLE}=True
endif
if defined {IS_WHOLE}
SHARED_PORT = {PROGRAM}
endif
"""


def text_of(settings: Mapping[str, str]) -> str | None:
    text = render({name: value for name, value in settings.items() if name != "SHARED_PORT"})
    return f"{text}{_WHILE_WHOLE}" if "SHARED_PORT" in settings else text


def overrules_the_site(dropin: DropIn) -> bool:
    """Whether the drop-in turns on a shared port that the site turns off, as before 0.3.0."""
    if SHARING not in assignments(read_text(dropin.path)):
        return False
    return any(_TURNED_OFF.search(read_text(Path(each))) for each in config_files())
