"""Prometheus textfiles: the pool's report, and what one watcher knows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from ..accepted import quieted
from ..findings import INFO, Finding
from ..fleet.report import Report
from ..interface import CredentialEnd
from .groups import finding_groups, headrooms

# With these the number of series is bounded.
_MAX_SUBMIT_NODES, _MAX_FINDINGS, _MAX_CREDENTIALS, _MAX_PATHS = 100, 1000, 1000, 20
Families = Mapping[str, tuple[str, Mapping[str, float]]]  # each with its meaning and its samples


def render_metrics(report: Report) -> str:
    hosts = report.hosts.values()
    findings = Counter(
        labels
        for entry in hosts
        for labels in {_labels(id=f.id, severity=f.severity) for f in entry.findings}
    )
    outcomes = Counter(path["outcome"] for entry in hosts for path in entry.paths.values())
    rooms = {_labels(host=host): room for host, room in headrooms(report)[:_MAX_SUBMIT_NODES]}
    counts = {_labels(status=status): count for status, count in report.counts.items()}
    on_hosts = (
        _labels(host=host, id=finding.id, severity=finding.severity)
        for group in finding_groups(report)
        for host, finding in group.findings.items()
    )
    gauges: Families = {
        "checked_timestamp_seconds": (
            "When health.yml wrote this.",
            {"": int(report.generated)},
        ),
        "verdict": (
            "1 for the pool's status, and 0 for the others.",
            {labels: int(labels == _labels(status=report.status)) for labels in counts},
        ),
        "hosts": ("Hosts with each status.", counts),
        "hosts_left_out": ("Hosts outside --limit or the sample.", {"": report.left_out}),
        "machines_not_in_inventory": (
            "Machines that the collector lists and the inventory lacks.",
            {"": others["count"]} if (others := report.not_in_inventory) else {},
        ),
        "finding_hosts": ("Hosts on which a finding is a cause.", findings),
        "finding": (
            "1 for each host and finding that is a cause there, the worst first.",
            dict.fromkeys(islice(on_hosts, _MAX_FINDINGS), 1),
        ),
        "paths": (
            "Paths between hosts with each outcome.",
            {_labels(outcome=outcome): count for outcome, count in outcomes.items()},
        ),
        "running_jobs": (
            "Jobs that a submit node runs.",
            {labels: room["running_jobs"] for labels, room in rooms.items()},
        ),
        "headroom_jobs": (
            "More jobs for which a submit node has ports and descriptors.",
            {labels: room["more_jobs"] for labels, room in rooms.items()},
        ),
        **_expiries({host: entry.credentials for host, entry in report.hosts.items()}),
    }
    return _textfile("poolnet_health", gauges)


def render_watch_metrics(
    host: str,
    episodes: Sequence[Finding],
    jobs: Mapping[str, int],
    abilities: Mapping[str, bool],
    now: float,
) -> str:
    """`episodes` are those of the last day."""
    own = _labels(host=host)
    episodes = [quieted(each, each.accepted) for each in episodes]
    lasting = [each for each in episodes if each.last is None and each.severity != INFO]
    last_seen: dict[str, int] = {}
    for each in episodes:
        labels = _labels(host=host, id=each.id, severity=each.severity)
        last_seen[labels] = max(last_seen.get(labels, 0), int(each.last or now))
    families: Families = {
        "timestamp_seconds": ("When the watcher wrote this.", {own: int(now)}),
        "able": (
            "1 while the watcher can do that.",
            {_labels(host=host, to=name): int(is_able) for name, is_able in abilities.items()},
        ),
        "finding": (
            "1 for each fault that lasts on this host.",
            {_labels(host=host, id=each.id, severity=each.severity): 1 for each in lasting},
        ),
        "incident_last_seen_timestamp_seconds": (
            "When each kind of fault of the last day was last there.",
            last_seen,
        ),
        "path": (
            "The latest figure of each path that is lossy or slow, for 20 at most.",
            dict(islice(_figures(host, episodes), _MAX_PATHS)),
        ),
        "jobs_disconnected_total": ("Jobs that lost their worker.", {own: jobs["disconnected"]}),
        "jobs_lost_total": ("Jobs that could not reconnect.", {own: jobs["lost"]}),
        "lost_run_seconds_total": ("The run time of those.", {own: jobs["lost_seconds"]}),
    }
    return _textfile("poolnet_watch", families)


def _figures(host: str, episodes: Sequence[Finding]) -> Iterator[tuple[str, float]]:
    for each in episodes:
        if each.last is None and each.figures and not each.accepted:
            labels = _labels(host=host, peer=each.peers[0], figure=each.figure_name)
            yield labels, each.figures[-1][1]


def render_watch_states(
    host: str, credentials: Sequence[CredentialEnd], closed: Sequence[tuple[str, str, float]]
) -> str:
    """`closed` has the jobs that the gate refuses, why, and since when."""
    since = {_labels(host=host, to=jobs, why=why): int(time) for jobs, why, time in closed}
    gate = {"closed_since_timestamp_seconds": ("Since when the gate refuses those jobs.", since)}
    return _textfile("poolnet_watch", {**_expiries({host: credentials}), **gate})


def _expiries(by_host: Mapping[str, Sequence[CredentialEnd]]) -> Families:
    ends = sorted(
        (each["expires"], _labels(host=host, kind=each["kind"], file=each["file"]))
        for host, credentials in by_host.items()
        for each in credentials
    )
    return {
        "credential_expiry_timestamp_seconds": (
            "When a certificate, a CA or a token that the daemons use expires.",
            {labels: end for end, labels in ends[:_MAX_CREDENTIALS]},
        )
    }


def _textfile(prefix: str, families: Families) -> str:
    lines = []
    for suffix, (meaning, samples) in families.items():
        name, kind = f"{prefix}_{suffix}", "counter" if suffix.endswith("_total") else "gauge"
        lines += [f"# HELP {name} {meaning}", f"# TYPE {name} {kind}"]
        lines += [f"{name}{labels} {value}" for labels, value in sorted(samples.items())]
    return "\n".join(lines) + "\n"


def _labels(**values: str) -> str:
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    pairs = (f'{name}="{value.translate(escapes)}"' for name, value in values.items())
    return "{" + ",".join(pairs) + "}"
