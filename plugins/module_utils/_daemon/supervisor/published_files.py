"""Keeps the ad file, the status file and the metrics file current."""

from __future__ import annotations

import contextlib
import json
import os
import time

from ..._atomic import remove_file, replace_file
from ..prometheus import render_prometheus
from ..shared.counters import KIND_COUNTERS
from ..status import REFRESH_INTERVAL, Status, status_path
from .advertised_address import Advert
from .log import Log
from .settings import Settings


def render_ad(advert: Advert, status: Status) -> str:
    def total(*names: str) -> int:
        return sum(counts[name] for counts in status["kinds"].values() for name in names)

    attributes: dict[str, object] = {
        **_address_attributes(advert),
        "RequestsSucceeded": total("handed_off"),
        "RequestsFailed": total("expired", "left", "refused", "absent"),
        "RequestsBlocked": total("waited"),
        "RequestsPendingCurrent": total("waiting"),
        "RequestsPendingPeak": status["port"]["waiting_peak"],
        "ForkedChildrenCurrent": 0,
        "ForkedChildrenPeak": 0,
    }
    for kind, counts in status["kinds"].items():
        for name in KIND_COUNTERS:
            attributes[f"{kind}_{name}".title().replace("_", "")] = round(counts[name], 3)
    return _render(attributes)


def _address_attributes(advert: Advert) -> dict[str, object]:
    return {
        "MyAddress": str(advert.address),
        "SharedPortCommandSinfuls": ",".join(sorted(set(map(str, advert.command_sockets)))),
    }


def _render(attributes: dict[str, object]) -> str:
    return "".join(f"{name} = {json.dumps(value)}\n" for name, value in attributes.items())


class Publisher:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._published: object = None
        self._refresh_at = 0.0
        self._failing: set[str] = set()

    def publish(self, settings: Settings, advert: Advert, status: Status) -> None:
        """Write what has changed, and an ad file that has vanished: no job starts without it."""
        content = (settings, {**status, "updated": None})
        now = time.monotonic()
        if content != self._published or now >= self._refresh_at:
            self._published, self._refresh_at = content, now + REFRESH_INTERVAL
            self.write_status(settings.ad_file, settings.metrics_file, status)
        elif os.path.exists(settings.ad_file):
            return
        self._write(settings.ad_file, render_ad(advert, status))

    def write_address(self, ad_file: str, advert: Advert) -> None:
        self._write(ad_file, _render(_address_attributes(advert)))

    def write_status(self, ad_file: str, metrics_file: str, status: Status) -> None:
        self._write(status_path(ad_file), json.dumps(status))
        if metrics_file:
            self._write(metrics_file, render_prometheus(status))

    def withdraw(self, settings: Settings) -> None:
        for path in (settings.ad_file, status_path(settings.ad_file), settings.metrics_file):
            with contextlib.suppress(OSError):
                remove_file(path)

    def _write(self, path: str, text: str) -> None:
        try:
            replace_file(path, text.encode())
        except OSError as error:
            if path not in self._failing:
                self._log.write(f"Cannot write {path}: {error.strerror}. Handoffs go on.")
            self._failing.add(path)
        else:
            self._failing.discard(path)
