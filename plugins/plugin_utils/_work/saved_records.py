"""Saves each watcher's record on the controller before it is deleted, and tells their incidents."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ansible.utils.display import Display

from ...module_utils._atomic import replace_file
from ...module_utils._pool_health.history.past import Chronicle, JobsAnswer
from ...module_utils._pool_health.history.records import MALFORMED, History, Usage, read_node
from ...module_utils._pool_health.history.times import Period
from ...module_utils._pool_health.render.losses import render_csv
from ...module_utils._pool_health.render.page import render_past_page
from ...module_utils._pool_health.render.past_data import past_data
from ...module_utils._text import counted
from .._ansible.node_action import NodeAction
from .._errors import HostError
from .._inventory.variables import Variables

FORMAT = 1


def _folder(given: Variables) -> Path:
    return given.pool_health_report_folder.resolve() / "pool-incidents"


def save_record(action: NodeAction) -> None:
    request = {"record": {"condor_config": action.given.poolnet_condor_config}}
    answer = action.send(request, is_survey=False, module="poolnet.htcondor._health")["record"]
    if answer["failure"]:
        action.note("watch", f"Its record could not be read, and is not saved: {answer['failure']}")
    elif answer["result"]["history"]:
        saved = {"format": FORMAT, "host": action.host, **answer["result"]}
        folder = _folder(action.given)
        try:
            folder.mkdir(
                0o700, parents=True, exist_ok=True
            )  # On its node, only root could read it.
            (folder / "records").mkdir(exist_ok=True)
            name = f"{quote(action.host, safe='')}@{time.time():.0f}.json"
            replace_file(folder / "records" / name, json.dumps(saved).encode())
        except OSError as error:
            raise HostError(
                f"pool_health_report_folder: the watcher's record cannot be saved in {folder}:"
                f" {error.strerror}. The watcher was left as it is. Name another folder."
            ) from None


def tell_saved_incidents(given: Variables) -> None:
    """Of all the records so far, since a pool may be given back in several runs."""
    folder = _folder(given)
    records, page = folder / "records", folder / "incidents.html"
    if not records.is_dir() or (page.exists() and page.stat().st_mtime >= records.stat().st_mtime):
        return
    histories: dict[str, History] = {}
    answers: dict[str, JobsAnswer] = {}
    for path in sorted(records.glob("*.json")):
        try:
            _add(json.loads(path.read_bytes()), histories, answers)
        except MALFORMED:
            Display().warning(f"{path} is damaged, or from a newer release, and was left out.")
    ends = [end for each in histories.values() for _start, end in each["watched"]]
    past = Chronicle(Period(0, max(ends, default=time.time())), histories).told(answers)
    replace_file(folder / "incidents.json", json.dumps(past_data(past), indent=1).encode())
    replace_file(folder / "costs.csv", render_csv(past).encode())
    replace_file(page, render_past_page(past).encode())
    Display().display(
        f"Saved from the watchers: {counted(len(past.incidents), 'incident')}, in {page}"
    )


def _add(
    saved: dict[str, Any], histories: dict[str, History], answers: dict[str, JobsAnswer]
) -> None:
    """A host has several files if it was watched again, or if a removal stopped halfway."""
    if saved["format"] != FORMAT:
        raise ValueError("another format")
    host, history = saved["host"], saved["history"]
    history["node"] = read_node(history["node"])
    last = max((end for _start, end in history["watched"]), default=0)
    for each in history["episodes"]:  # Nobody knows whether it outlasted the watcher.
        each["end"] = each["end"] or max(last, each["start"])
    jobs = JobsAnswer(attempts=saved["attempts"], usage=Usage(*saved["usage"]), job=None)
    earlier = histories.get(host)
    if earlier and earlier["node"]["since"] != history["node"]["since"]:
        history["episodes"][:0], history["watched"][:0] = earlier["episodes"], earlier["watched"]
        history["node"]["since"] = earlier["node"]["since"]
        if host in answers:
            jobs["attempts"] += answers[host]["attempts"]
            jobs["usage"] = Usage(*map(sum, zip(jobs["usage"], answers[host]["usage"])))
    histories[host] = history
    if "submit" in history["node"]["kinds"]:
        answers[host] = jobs
