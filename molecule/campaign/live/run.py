"""One campaign, from an empty machine to its recording."""

from __future__ import annotations

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from lab.podman import LabError

from ..judge.stories import worth_asking
from ..plan import Act, Plan, Pool
from ..recording import FORMAT, Caused, Load, Recording
from . import events, faults, load, nodes, product, work

# After the last mend, TCP may take this long to send again, and a watcher to close its incident.
_SETTLING = 120


def run(plan: Plan, revision: str, *, is_first_try: bool, has_gate: bool) -> Recording:
    name = product.name_of(revision) + ("-gated" if has_gate else "")
    _say(f"Starting {len(plan.pool.members)} nodes")
    nodes.up(plan.pool)
    _say(f"Running site.yml of {name}")
    product.install(revision, plan.pool.service, has_gate=has_gate)
    began = time.time()
    caused, machine = _under_jobs(plan)
    _say("Asking for the report, and for jobs' stories")
    ended = time.time()
    records = {host.name: product.record(host) for host in plan.pool.members}
    incidents = product.incidents(began)
    asked = worth_asking(work.event_logs(plan.pool), plan)
    with ThreadPoolExecutor(4) as threads:
        stories = list(threads.map(lambda job: product.story(*job), asked))
    return Recording(
        *(FORMAT, plan, name, is_first_try, machine, began, ended, caused),
        *(work.event_logs(plan.pool), incidents, stories, records),
    )


def _under_jobs(plan: Plan) -> tuple[list[Caused], Load]:
    pool, stop = plan.pool, threading.Event()
    with ThreadPoolExecutor(len(plan.acts) + 3) as threads:
        try:
            feeders = [threads.submit(work.feed, plan, one, stop) for one in pool.having("submit")]
            work.wait_until_busy(pool)
            machine, first = threads.submit(load.measure, stop), time.time()
            started = []
            for act in plan.acts:
                time.sleep(max(0, first + act.start - time.time()))
                _say(f"{act}, for {act.seconds} s")
                started.append(threads.submit(_carry_out, act, pool))
            caused = [each.result() for each in started]
        finally:
            stop.set()
    for feeder in feeders:
        feeder.result()
    time.sleep(_SETTLING)
    return caused, machine.result()


def _carry_out(act: Act, pool: Pool) -> Caused:
    began = time.time()
    try:
        if not act.is_fault:
            return events.carry_out(act, pool)
        with faults.cause(act, pool):
            began = time.time()
            time.sleep(act.seconds)
    except LabError as error:
        _say(f"{act} went wrong: {error}")
        return Caused(act, began, time.time(), error=str(error)[-300:])
    return Caused(act, began, time.time())


def _say(text: str) -> None:
    print(time.strftime("%T"), text, flush=True)
