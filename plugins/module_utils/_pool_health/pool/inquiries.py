"""Puts this host's questions to the pool, while the rest of the evidence is gathered."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from ..._condor.config import Config
from ..._condor.layout import daemon_endpoints, daemon_of, named_collectors
from ..._probe.local import outside_targets
from ..._probe.prober import ANSWERED
from ..evidence import Evidence
from .negotiators import find_negotiators
from .registration import INTERVALS, Reporter, Verdict, registrations_of
from .stranded_jobs import find_stranded


class Inquiries:
    def __init__(self, evidence: Evidence, config: Config, timeout: float) -> None:
        self._evidence, self._timeout = evidence, timeout
        ages = {each.name: each.age for each in evidence.daemons or ()}
        endpoints = {daemon_of(each): each for each in daemon_endpoints(config)}
        ports = {
            t.daemon: t.advertised.primary.port for t in outside_targets(config) if t.advertised
        }
        reporters = [
            Reporter(name, endpoints.get(name, ""), ages[name], ports.get(name, 0))
            for name in INTERVALS
            if name in ages
        ]
        threads = ThreadPoolExecutor()
        self._registrations = [
            threads.submit(registrations_of, r, config, timeout) for r in reporters
        ]
        self._negotiators = None
        if ages.keys() & {"collector", "schedd"} and named_collectors(config):
            here = "negotiator" in ages
            self._negotiators = threads.submit(find_negotiators, config, timeout, runs_here=here)
        threads.shutdown(wait=False)

    def finish(self, *, asks_workers: bool) -> None:
        evidence = self._evidence
        with evidence.checking("Whether the collectors have this host"):
            evidence.registrations = [
                each for asked in self._registrations for each in asked.result()
            ]
        doubts = [each for each in evidence.registrations or () if each.verdict is Verdict.UNKNOWN]
        for each in doubts[:1]:
            why = f"{each.collector.host}: {each.said}"
            evidence.could_not_check("Whether the collector has this host", why)
        if self._negotiators:
            with evidence.checking("Whether a negotiator is at work"):
                evidence.negotiators = self._negotiators.result()
        answered = {each.target.daemon for each in evidence.probes if each.outcome == ANSWERED}
        has_jobs = "schedd" in answered and evidence.ports and evidence.ports.running_jobs
        if asks_workers and has_jobs:
            with evidence.checking("Whether the running jobs' workers are still there"):
                evidence.stranded = find_stranded(self._timeout)
