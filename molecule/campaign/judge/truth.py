"""What harm each job came to, and what can have done it. The product has no say in this."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..plan import Act, Pool
from ..recording import Caused, Recording
from .event_log import JobId, LoggedJob, Run, read_jobs

# A transfer takes a second or so. Between these two, either answer of the product passes.
SLOW, LATE = 3, 15
_SLACK = 3  # The event log has whole seconds, and a command takes a moment.
_AFTERMATH = 120  # for which TCP may wait before it sends again
_HARMLESS = ("reconfig", "run_of_ours")  # Harm beside one of these is not excused by it.


class Harm(NamedTuple):
    job: LoggedJob
    run: Run
    what: Literal["ended", "disconnected", "late", "slow"]
    until: float
    causes: list[Caused]  # each that can have done it

    @property
    def faults(self) -> list[Caused]:
        return [each for each in self.causes if each.act.is_fault]

    @property
    def is_proved(self) -> bool:
        """Whether it is surely harm, and surely from a fault."""
        return self.what != "slow" and bool(self.causes) and self.faults == self.causes

    @property
    def is_unexplained(self) -> bool:
        return self.what != "slow" and not self.causes


class Truth:
    def __init__(self, recording: Recording) -> None:
        self.pool, self.caused, self.until = recording.plan.pool, recording.caused, recording.ended
        self.jobs = read_jobs(recording.event_logs, self.pool)
        self.harms_of: dict[JobId, list[Harm]] = {
            job.id: [harm for run in job.runs for harm in self._harms(job, run)]
            for job in self.jobs.values()
        }
        self.harms = [harm for harms in self.harms_of.values() for harm in harms]
        # A fault that the lab could not cause or mend may explain harm, but need not be told.
        self.faults = [each for each in self.caused if each.act.is_fault and not each.error]

    def harms_by(self, fault: Caused) -> list[Harm]:
        """Those that nothing else can have done."""
        return [harm for harm in self.harms if harm.is_proved and harm.causes == [fault]]

    def _harms(self, job: LoggedJob, run: Run) -> Iterator[Harm]:
        now = self.until

        def harm(what: Literal["ended", "disconnected", "late", "slow"], *span: float) -> Harm:
            near = [c for c in self.caused if _reaches(c, job, run, self.pool)]
            return Harm(job, run, what, span[1], _causes(near, run, *span))

        if run.end <= now and not ended_by_itself(job, run):
            yield harm("ended", run.end, run.end)
        yield from (harm("disconnected", at, at) for at in run.disconnections if at <= now)
        end = min(run.end, now)
        transfers = [(run.start, min(run.executing or end, end))]
        if run.executing:
            transfers.append((run.executing + job.seconds, end))
        for since, until in transfers:
            if until - since >= SLOW:
                yield harm("late" if until - since >= LATE else "slow", since, until)


def ended_by_itself(job: LoggedJob, run: Run) -> bool:
    lacks_output = job.kind == "lacks_output" and "No such file" in run.reason
    return lacks_output or bool({"finished", "retried"} & {*run.endings})


def _causes(near: list[Caused], run: Run, since: float, until: float) -> list[Caused]:
    """A run may find out only at its end that it lost its connection long before."""

    # What began only as a wait ended did not cause the wait.
    latest = until + _SLACK if since == until else until - 1

    def during(start: float) -> list[Caused]:
        return [c for c in near if c.began <= latest and c.ended + _SLACK >= start]

    just_then = during(since)
    if just_then and not any(each.act.is_fault for each in just_then):
        return just_then
    return during(run.start) or during(run.start - _AFTERMATH)


def _reaches(caused: Caused, job: LoggedJob, run: Run, pool: Pool) -> bool:
    act = caused.act
    if act.scope == "job":
        return job.id == (act.hosts[0], caused.job)
    if act.what in _HARMLESS:
        return False
    # The log does not name the worker of a run that ends before it has begun.
    workers = [run.worker] if run.worker else [host.name for host in pool.having("worker")]
    return any(_is_on(act, _needed_by(job, worker, pool)) for worker in workers)


def _needed_by(job: LoggedJob, worker: str, pool: Pool) -> set[str]:
    needed = {job.id.submit, worker}
    if pool.host(worker).is_behind_ccb:
        needed |= {host.name for host in pool.having("manager")}
    if job.kind == "fetches":
        needed.add(pool.service.name)
    return needed


def _is_on(act: Act, hosts: set[str]) -> bool:
    return not hosts.isdisjoint(act.hosts) and (not act.peer or act.peer in hosts)
