"""poolnet-health: the health engine as a command."""

from __future__ import annotations

import contextlib
import json
import logging
import signal
import sys
import time
import traceback
from argparse import Namespace
from collections.abc import Callable
from functools import partial

from ..._atomic import replace_file
from ..._condor.config import ConfigError
from ..._node.errors import NodeError
from ..._pool_watch.lists import Lists, read_lists
from ..._pool_watch.service import option_in_use
from ..._text import printable
from ..accepted import Accepted
from ..credentials.facts import WARNING_DAYS
from ..findings import CRITICAL, HEALTHY, UNKNOWN, WARNING, status_of
from ..fleet.from_collectors import report_of
from ..health import Checked, as_result, check
from ..history.job_sources import runs_in_event_log
from ..history.listing import Listed, read_pool
from ..history.local import name_of, own_past, read_history, with_own_jobs
from ..history.past import USUAL, Chronicle, Past, was_watching
from ..history.records import History
from ..history.story import JobRecord, Story, parse_job, story_of
from ..history.times import Period, parse_period
from ..instance import choose_instance
from ..interface import HealthRequest, Status
from ..pool.collectors import as_pool
from ..pool.slots import are_filling
from ..render.losses import render_csv
from ..render.past_data import past_data, story_data
from ..render.past_text import render_past, render_story
from ..render.wrapping import wrap
from ..watcher.settings import Settings
from .arguments import UNKNOWN_STATUS, parse_arguments
from .gate import gate
from .news import news_in
from .verdict import lack_of_slots, open_incidents

_EXIT = {HEALTHY: 0, WARNING: 1, CRITICAL: 2, UNKNOWN: UNKNOWN_STATUS}
Answer = tuple[Status, str]  # and the text or the JSON


def main(version: str) -> int:
    arguments = parse_arguments(sys.argv[1:], version)
    if arguments.command == "watch":
        return _watch(arguments)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        status, text = _COMMANDS[arguments.command](arguments)
    except (NodeError, ConfigError, OSError) as error:
        status, text = _failure(printable(str(error)), arguments)
    except Exception:  # noqa: BLE001 - Python's own exit status would pass for a warning.
        traceback.print_exc()
        status, text = _failure("poolnet-health has failed.", arguments)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if text:
        print(text.rstrip("\n"))
    return _EXIT[status]


def _failure(message: str, arguments: Namespace) -> Answer:
    return UNKNOWN, _json(UNKNOWN, msg=message) if arguments.json else f"UNKNOWN: {message}"


def _json(status: Status, **fields: object) -> str:
    return json.dumps({"status": status, **fields}, indent=1)


def _host(arguments: Namespace) -> Answer:
    folder = getattr(arguments, "folder", None)
    request = HealthRequest(
        condor_config=arguments.condor_config,
        log_dir=folder,
        since=arguments.since,
        until=arguments.until,
        job=None,
        fail_on="never",
        nat_idle_timeout=None,
        expiry_warning_days=_warning_days(arguments),
    )
    checked = check(request)
    checked = checked.with_more(*lack_of_slots(checked.evidence))
    checked = checked.with_more(*open_incidents(checked))
    return checked.status, _json(**as_result(checked)) if arguments.json else _told(checked)


def _warning_days(arguments: Namespace) -> int:
    """By default the watcher's, so that the two agree."""
    installed = option_in_use("expiry-warning-days")
    usual = int(installed) if installed.isdecimal() else WARNING_DAYS
    return getattr(arguments, "expiry_warning_days", usual)


def _told(checked: Checked) -> str:
    """A monitor shows the first line alone."""
    blocks = [f"{checked.status.upper()}:{checked.message.partition(':')[2]}"]
    for each in checked.findings:
        lines = [each.summary, f"Fix: {each.fix}"]
        if each.echoes:
            lines.append(f"This also explains: {', '.join(echo.id for echo in each.echoes)}.")
        blocks.append("\n".join([f"[{each.severity}] {each.id}", *(wrap(n, "  ") for n in lines)]))
    blocks += [wrap(f"[not checked] {each}") for each in checked.unchecked]
    return "\n\n".join([*blocks, *([render_past(checked.past)] if checked.past else [])])


def _history(arguments: Namespace) -> Answer:
    period = _period(arguments, USUAL)
    history = read_history(period)
    past = own_past(period, history, None, arguments.condor_config)
    if arguments.csv:
        replace_file(arguments.csv, render_csv(past).encode())
    lasting = (each.cause.severity for each in past.incidents if each.end is None)
    status = status_of(lasting, complete=bool(history and was_watching(history, period.end)))
    if arguments.json:
        return status, _json(status, **past_data(past))
    return status, f"{status.upper()}: {render_past(past)}"


def _pool(arguments: Namespace) -> Answer:
    # Imported here, since the watcher has no use for them.
    from ..render.data import render_json  # noqa: PLC0415
    from ..render.page import render_page  # noqa: PLC0415
    from ..render.text import render_summary  # noqa: PLC0415

    if arguments.news and (arguments.json or arguments.until):
        raise NodeError("--news prints text about the present. Leave out --json and --until.")
    period = _period(arguments, USUAL)
    choose_instance(arguments.condor_config)
    listing = read_pool(arguments.pool)
    accepted = Accepted(() if arguments.pool else read_lists().accept)
    chronicle, past = _past_of_the_pool(period, listing.machines, accepted, None, arguments)
    is_new = partial(are_filling, map(as_pool, listing.answering))
    report = report_of(listing, chronicle, time.time(), is_new, accepted)._replace(past=past)
    if arguments.html:
        replace_file(arguments.html, render_page(report).encode())
    if arguments.csv:
        replace_file(arguments.csv, render_csv(past).encode())
    if arguments.news:
        return report.status, news_in(past, arguments.pool)
    return report.status, render_json(report) if arguments.json else render_summary(report)


def _job(arguments: Namespace) -> Answer:
    try:
        job = parse_job(arguments.job)
    except ValueError as error:
        raise NodeError(f"{error}.") from None
    story = _story_from_its_log(job, arguments.log) if arguments.log else _story(job, arguments)
    status: Status = HEALTHY if story.submit or story.runs else UNKNOWN
    return status, _json(status, **story_data(story)) if arguments.json else render_story(story)


def _story(job: str, arguments: Namespace) -> Story:
    period, listed = _period(arguments, None), {}
    choose_instance(arguments.condor_config)
    with contextlib.suppress(NodeError):  # Then this host's own record has to do.
        listed = read_pool().machines
    return _past_of_the_pool(period, listed, Accepted(), job, arguments)[1].stories[0]


def _story_from_its_log(job: str, path: str) -> Story:
    if not (runs := runs_in_event_log(path, job)):
        raise NodeError(f"{path} has no run of job {job}, or is not a job's event log.")
    return story_of(
        job, "", JobRecord(attempts=runs, starts=None, is_idle=False, fits=None), [], {}, {}
    )


def _past_of_the_pool(
    period: Period,
    listed: dict[str, Listed],
    accepted: Accepted,
    job: str | None,
    arguments: Namespace,
) -> tuple[Chronicle, Past]:
    """This host's own record is fuller than its summary, and has the jobs' attempts."""
    histories: dict[str, History | None] = {name: each.history for name, each in listed.items()}
    is_own_pool = not getattr(arguments, "pool", "")
    own = read_history(period._replace(end=time.time())) if is_own_pool else None
    if own:
        histories[name_of(own)] = own
    host_at = {address: name for name, each in listed.items() for address in each.addresses}
    chronicle = Chronicle(period, histories, host_at, accepted)
    if not is_own_pool:
        return chronicle, chronicle.told({})
    return chronicle, with_own_jobs(chronicle, name_of(own), job, arguments.condor_config)


def _period(arguments: Namespace, usual: float | None) -> Period:
    try:
        return parse_period(arguments.since, arguments.until, time.time(), usual)
    except ValueError as error:
        raise NodeError(f"--{error}.") from None


def _watch(arguments: Namespace) -> int:
    from ..watcher.loop import Watcher  # noqa: PLC0415 - Only this needs SQLite.

    logging.basicConfig(format="%(message)s")
    settings = Settings(
        arguments.condor_config,
        arguments.kind,
        arguments.keep_days,
        arguments.megabytes,
        arguments.metrics_file,
        arguments.one_in,
        _warning_days(arguments),
        may_probe=not arguments.no_probes,
        servers=arguments.server,
        lists=_lists_for_the_watcher(),
        has_gate=arguments.gate,
    )
    Watcher(settings).run()
    return 0


def _lists_for_the_watcher() -> Lists:
    try:
        return read_lists()
    except NodeError as error:
        logging.getLogger(__name__).error("No need is checked, and nothing is accepted: %s", error)
        return Lists()


def _gate(arguments: Namespace) -> Answer:
    choose_instance(arguments.condor_config)
    is_closed, text = gate(arguments.action)
    status: Status = WARNING if is_closed else HEALTHY
    return status, _json(status, msg=text) if arguments.json else text


_COMMANDS: dict[str, Callable[[Namespace], Answer]] = {
    "now": _host,
    "logs": _host,
    "history": _history,
    "pool": _pool,
    "job": _job,
    "gate": _gate,
}
