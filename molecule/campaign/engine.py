"""Has this tree's engine explain the watchers' records of a recording again.

This alone reaches into the product. It stands in for health.yml and `poolnet-health job`, which
need the pool. What a watcher did not record at the time, no later engine can find.
"""

from __future__ import annotations

import contextlib
import json
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.costs import (
    harmed_in,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.past import (
    Chronicle,
    JobsAnswer,
    Past,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.records import (
    Usage,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.store import (
    Store,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.story import (
    JobRecord,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.times import (
    Period,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render import past_data
from msgspec.structs import replace

from .recording import Recording, Story


@contextlib.contextmanager
def _stores_of(recording: Recording) -> Iterator[dict[str, Store]]:
    with contextlib.ExitStack() as stack:
        folder, stores = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        for host, record in recording.records.items():
            if record:
                (folder / host).write_bytes(record)
                stores[host] = stack.enter_context(contextlib.closing(Store(folder / host)))
        yield stores


def past_of(recording: Recording) -> Past:
    period = Period(recording.began, recording.ended)
    with _stores_of(recording) as stores:
        chronicle = Chronicle(period, {host: each.history(period) for host, each in stores.items()})
        submits = sorted(stores.keys() & recording.event_logs.keys())
        return chronicle.told({h: _answer(chronicle, h, stores, period.end) for h in submits})


def explained_again(recording: Recording) -> Recording:
    past, period = past_of(recording), Period(recording.began, recording.ended)
    with _stores_of(recording) as stores:
        histories = {host: store.history(period) for host, store in stores.items()}
        submits = stores.keys() & recording.event_logs.keys()

        def told_again(story: Story) -> Story:
            afresh = Chronicle(period, histories)
            answers = {story.submit: _answer(afresh, story.submit, stores, period.end, story.job)}
            told = past_data.story_data(afresh.told(answers, story.job).stories[0])
            # A watcher writes what it has seen of jobs every half minute.
            return replace(story, asked=recording.ended - 30, told=_as_json(told))

        return replace(
            recording,
            product=f"the records of {recording.product}, explained by this tree",
            is_first_try=False,
            incidents=[_as_json(past_data.incident_data(each)) for each in past.incidents],
            stories=[told_again(story) for story in recording.stories if story.submit in submits],
        )


def _answer(
    chronicle: Chronicle,
    submit: str,
    stores: Mapping[str, Store],
    now: float,
    job: str | None = None,
) -> JobsAnswer:
    store, windows = stores[submit], chronicle.windows_for(submit)
    if job:
        record = JobRecord(attempts=store.attempts_of(job), starts=None, is_idle=False, fits=None)
        return JobsAnswer(attempts=[], usage=Usage(), job=record)
    harmed = harmed_in(windows, store.attempts_during((0, now)), now)
    return JobsAnswer(attempts=harmed, usage=store.usage(chronicle.period), job=None)


def _as_json(data: Mapping[str, object]) -> dict[str, Any]:
    return dict(json.loads(json.dumps(data)))
