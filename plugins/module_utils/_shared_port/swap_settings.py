"""The settings that hold only during a swap, and their removal, even if the module is killed.

The master and the shared port daemon both delete the ad file in a swap, and a shadow or starter
that starts without it dies. So those two are given another path, and the real file stays.
"""

from __future__ import annotations

import contextlib
import shlex
import subprocess
from collections.abc import Iterator

from .._condor.config import Config
from .._condor.dropin import render, store_for_daemons
from .._condor.layout import configured_port, master_config, port_in_use
from .._condor.master import find_master
from .._condor.our_files import RECONFIGURE_DUE
from .._daemon.status import status_path
from .._node.changes import RUN_FOLDER
from .._node.commands import SYSTEM_PATH, attempt
from .._node.lock import LOCK
from .._node.processes import Process
from . import hold

# Under /run, so that a power cut ends them too.
FILE = RUN_FOLDER / "swap.config"
INCLUDE = f"include ifexist : {FILE}\n"
AD_FILE = "SHARED_PORT_DAEMON_AD_FILE"
_SPARE = ".poolnet-swap"

# It changes if anyone else edits a setting.
_SITES_DIGEST = (
    "condor_config_val -subsystem MASTER -summary |"
    " grep -Ev '^#|^$|SHARED_PORT|POOLNET|NEW_BINARY' | sort | cksum"
)
_CLEAN_UP = """\
PATH="$PATH":{path}
{end_hold}
before=$(stat -c '%i %y' {ad_file})
# The master must not read an edit that was made meanwhile. Its reconfig then stays due.
grep -qsxF "# $({digest})" {settings} && due={due} nudge=50 || due= nudge=1
rm -f {settings}
if [ "$(cat /proc/{master}/comm)" = condor_master ]; then
    [ -z "$due" ] || kill -HUP {master}
    for try in $(seq {tries}); do
        # After `condor_off` the master does not pass the signal on.
        [ "$try" != "$nudge" ] || pkill -HUP -P {master} -x 'condor_shared_p|poolnet-port'
        [ "$(stat -c '%i %y' {ad_file})" = "$before" ] && [ -e {spare} ] || break
        sleep 0.1
    done
fi
rm -f {spare} {spare_status} $due
rmdir {folder}
"""
# The old daemon may be about to exit: callers are held until the port is open again.
_AFTER_A_KILL = """\
[ -e {settings} ] || exit 0
sleep 3
for try in $(seq {tries}); do
    grep -qs ':{port:04X} [0:]* 0A ' /proc/net/tcp /proc/net/tcp6 && break
    [ -e /proc/{master} ] || break
    sleep 0.1
done
"""


def finish_interrupted(patience: int) -> None:
    """For a swap whose watchdog was killed too, or has not had the lock yet."""
    if FILE.exists() and (config := master_config()):
        SwapSettings(find_master(config), config, patience).clean_up(after_a_kill=True)


class SwapSettings:
    def __init__(self, master: Process | None, config: Config, patience: int) -> None:
        ad_file = config.text(AD_FILE).removesuffix(_SPARE)
        self.spare_ad_file = f"{ad_file}{_SPARE}"
        words = {
            "ad_file": ad_file,
            "spare": self.spare_ad_file,
            "spare_status": status_path(self.spare_ad_file),
            "settings": FILE,
            "due": RECONFIGURE_DUE,
            "folder": RUN_FOLDER,
            "path": SYSTEM_PATH,
            "master": master.pid if master else "none",
        }
        self._words = {name: shlex.quote(str(word)) for name, word in words.items()}
        self.port = port_in_use(config) or configured_port(config)
        self._patience = patience

    @contextlib.contextmanager
    def in_force(self) -> Iterator[dict[str, str]]:
        """Yield the master's share of them. The drop-in must have the line INCLUDE."""
        for_master = {
            AD_FILE: self.spare_ad_file,
            "MASTER_NEW_BINARY_DELAY": "1",
            "MASTER_SHARED_PORT_BACKOFF_CEILING": "1",
            "SHARED_PORT_PORT": str(self.port),
        }
        # A daemon's own prefix wins over any other file's plain setting.
        prefixed = {f"MASTER.{name}": value for name, value in for_master.items()}
        with self._watchdog():
            try:
                for_daemon = {f"SHARED_PORT.{AD_FILE}": self.spare_ad_file}
                digest = attempt("sh", "-c", _SITES_DIGEST).stdout
                store_for_daemons(FILE, f"{render({**prefixed, **for_daemon})}# {digest}")
                yield for_master
            finally:
                self.clean_up()

    def clean_up(self, *, after_a_kill: bool = False) -> None:
        script = self._script(after_a_kill=after_a_kill)
        attempt("sh", stdin=script, timeout=2 * (self._patience + hold.SECONDS))

    def _script(self, *, after_a_kill: bool) -> str:
        wait = _AFTER_A_KILL.format(**self._words, port=self.port, tries=10 * hold.SECONDS)
        return (wait if after_a_kill else "") + _CLEAN_UP.format(
            **self._words,
            digest=_SITES_DIGEST,
            end_hold=hold.end_script(),
            tries=10 * self._patience,
        )

    @contextlib.contextmanager
    def _watchdog(self) -> Iterator[None]:
        """A shell that cleans up if its input ends before we say that we have."""
        locked = shlex.join(["flock", LOCK, "sh", "-c", self._script(after_a_kill=True)])
        with subprocess.Popen(
            ["sh", "-c", f"trap '' HUP INT TERM; read -r done || {locked}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as watchdog:
            try:
                yield
            finally:
                watchdog.communicate(b"\n")
