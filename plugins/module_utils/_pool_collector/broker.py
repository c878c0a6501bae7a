"""A worker's move to a CCB broker and back, with its jobs running.

A startd rereads its address only every five minutes or so, and a claim keeps the address that it
began with. So a worker that leaves first advertises its direct address, from a copy of the ad file,
and stays registered until the claims that know it by the broker have ended.
"""

from __future__ import annotations

import contextlib
import functools
import time

from .._cedar.sinful import Sinful
from .._condor.claims import WORKLIFE, ending_with_their_jobs, for_every_slot
from .._condor.collector import own_slots, status_rows
from .._condor.config import Config
from .._condor.daemon_addresses import daemon_addresses
from .._condor.dependents import copies
from .._condor.dropin import render, store_for_daemons
from .._condor.layout import advertised_address, daemon_of
from .._condor.master import STOCK_PROCESS_NAME, children_of, find_master, find_shared_port
from .._condor.our_files import assignments, mark_due
from .._condor.raw_settings import RawSettings
from .._condor.settings_file import COLLECTOR, SettingsFile
from .._condor.waiting_edits import require_no_waiting_edits
from .._node.changes import RUN_FOLDER, Changes, read_text, store
from .._node.errors import NodeError
from .._node.processes import wait_until
from .._text import counted, name_a_few
from .timers import startd_interval

ADDRESS = "CCB_ADDRESS"
_AD_FILE = "SHARED_PORT_DAEMON_AD_FILE"
# Under /run: after a reboot the worker is a plain client of its broker again.
_SETTINGS, _DIRECT_AD = RUN_FOLDER / "leaving-broker.config", RUN_FOLDER / "direct-ad"
_DIRECT_SINCE = RUN_FOLDER / "direct-since"
_REREAD = 390  # by when a startd has reread its address, which only its next update reports
_LAST_MATCH = 15  # for a match that was made with the old address to be claimed
_SHORT_JOB = 60
_STARTERS_START = 10  # from reading its settings to reading the ad file
_PATIENCE = 60
_BROKERED = 'regexp("CCBID", MyAddress)'


class Brokering:
    INCLUDE = f"include ifexist : {_SETTINGS}"

    def __init__(self, config: Config, changes: Changes) -> None:
        self._config, self._changes = config, changes
        self._master = find_master(config)
        self._leaving: dict[str, str] = {}

    def has_startd(self) -> bool:
        daemons = children_of(self._master) if self._master else []
        return any(each.name == "condor_startd" for each in daemons)

    def join(self, *, waits: bool) -> None:
        serving = self._master and find_shared_port(self._master)
        if serving and serving.name != STOCK_PROCESS_NAME and not self._changes.check_mode:
            raise NodeError(
                "pool_collector_ccb needs the stock shared port daemon, and ours serves here. Run"
                " site.yml with the tags shared_port and collector together."
            )
        if waits and not self._wait_for_none(f"!{_BROKERED}", time.time() + _refresh_time()):
            self._changes.notes.append(
                "Not checked: that the startd advertises its broker. The collector did not show it."
            )

    def require_registration(self) -> None:
        def is_registered() -> bool:
            address = advertised_address(self._config)
            return bool(address and address.is_behind_ccb)

        if self._master and not wait_until(is_registered, _PATIENCE):
            raise NodeError(
                f"It did not register with its broker in {_PATIENCE} s, so its earlier settings are"
                " back. The SharedPortLog says why; the broker's ALLOW_DAEMON must admit it."
            )

    def leave(self, *, waits: bool) -> bool:
        """Return whether the broker can go now."""
        address = advertised_address(self._config)
        if self._changes.check_mode or not address or not self.has_startd():
            return True
        self._leaving = {f"{name}.{_AD_FILE}": str(_DIRECT_AD) for name in ("STARTD", "STARTER")}
        if not _DIRECT_AD.exists():
            self._changes.record("set", "the address for new jobs", "the broker's", "its own")
            self._copy_ad_file(address)
        if not waits:
            if not _DIRECT_SINCE.exists():
                site = SettingsFile(COLLECTOR, self._config).sites_raw_view("STARTD")
                self._leaving |= _short_claims(_DIRECT_AD.stat().st_mtime, site)
            return False
        if obstacle := self._wait_for_old_claims():
            self._changes.notes.append(
                f"This worker stays registered with its broker, {obstacle}. It takes new jobs all"
                " the while. Run again later to finish."
            )
            return False
        self._leaving = {}
        return True

    def has_new_settings(self) -> bool:
        text = render(self._leaving) or ""
        return not self._changes.check_mode and text != read_text(_SETTINGS)

    def apply(self) -> None:
        require_no_waiting_edits()
        self._changes.undoing.append(functools.partial(_store_settings, read_text(_SETTINGS)))
        _store_settings(render(self._leaving) or "")

    def clear_up(self) -> None:
        """Once no daemon reads the copy."""
        if _DIRECT_AD.exists() and not _SETTINGS.exists():
            time.sleep(_STARTERS_START)
            store(_DIRECT_AD, None)
            store(_DIRECT_SINCE, None)

    def is_moving(self) -> bool:
        with contextlib.suppress(NodeError):
            return bool(self._leaving or self._slots(f"!{_BROKERED}"))
        return True

    def _copy_ad_file(self, address: Sinful) -> None:
        parameters = {k: v for k, v in address.parameters.items() if k != "CCBID"}
        direct = str(Sinful(address.primary, parameters))
        store_for_daemons(_DIRECT_AD, f'MyAddress = "{direct}"\n')

    def _wait_for_old_claims(self) -> str:
        """What keeps the broker, or nothing."""
        if not _DIRECT_SINCE.exists():
            latest = _DIRECT_AD.stat().st_mtime + _refresh_time()
            if not self._wait_for_none(_BROKERED, latest):
                return f"as the collector does not yet show its own address{self._brokered_slots()}"
            store(_DIRECT_SINCE, f"{min(time.time(), latest) + _LAST_MATCH:.0f}")
        since = int(read_text(_DIRECT_SINCE))
        time.sleep(min(_LAST_MATCH, max(0, since - time.time())))
        old = f'(State == "Claimed" || State == "Preempting") && EnteredCurrentState < {since}'
        if self._wait_for_none(old, since + _SHORT_JOB):
            return ""
        return f"for {counted(len(self._slots(old)), 'job')} that began under it"

    def _brokered_slots(self) -> str:
        with contextlib.suppress(NodeError):
            if slots := self._slots(_BROKERED):
                return f" for {name_a_few(slots, 3)}"
        return ""

    def _slots(self, constraint: str) -> list[str]:
        """Those that the collector lists as such. An ad can outlive its slot by many minutes."""
        listed = own_slots(self._config, constraint)
        addresses = daemon_addresses(self._config) if listed else {}
        startds = [each for name, each in addresses.items() if daemon_of(name) == "startd"]
        with contextlib.suppress(NodeError):
            told = [status_rows("startd", "true", ["Name"], ("-direct", each)) for each in startds]
            if told and all(told):
                return [name for name in listed if any([name] in rows for rows in told)]
        return listed

    def _wait_for_none(self, constraint: str, deadline: float) -> bool:
        """Until the collector lists this worker, and none of its slots is such."""
        while self.has_startd():
            with contextlib.suppress(NodeError):
                if not self._slots(constraint) and own_slots(self._config, "true"):
                    return True
            if time.time() > deadline:
                return False
            time.sleep(3)
        return True


def _store_settings(text: str) -> None:
    mark_due(assignments(read_text(_SETTINGS) + text))
    store_for_daemons(_SETTINGS, text or None)


def _short_claims(since: float, site: RawSettings) -> dict[str, str]:
    names = for_every_slot(WORKLIFE, site)
    kept = {key: each.value for key, each in copies(names, site).items()}
    return {f"STARTD.{name}": ending_with_their_jobs(since) for name in names} | kept


def _refresh_time() -> int:
    return _REREAD + startd_interval()
