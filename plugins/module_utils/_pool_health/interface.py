"""What the health and port_info modules are asked, and what they answer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from .history.records import History

Severity = Literal["info", "warning", "critical"]
Status = Literal["healthy", "unknown", "warning", "critical"]
OBSERVING = "observing"  # in place of the back end of a firewall that only records


class _WithWarningDays(TypedDict, total=False):
    expiry_warning_days: int | None


class CredentialEnd(TypedDict):
    kind: str
    file: str
    expires: int  # in seconds since 1970


class HealthRequest(_WithWarningDays):
    condor_config: str | None
    log_dir: str | None
    since: str | None
    until: str | None
    job: object
    fail_on: str
    nat_idle_timeout: int | None


class Headroom(TypedDict):
    running_jobs: int
    more_jobs: int
    limited_by: str
    max_jobs_running: int


class Deployed(TypedDict):
    htcondor: str
    shared_port: Literal["python", "stock", "none"]
    why_stock: str
    firewall: str
    pending_restart: list[str]


class HealthResult(TypedDict):
    msg: str
    status: Status
    findings: list[dict[str, object]]
    unchecked: list[str]
    daemons: dict[str, str]  # the address of each daemon that was asked to answer
    headroom: Headroom | None
    deployed: Deployed | None
    credentials: list[CredentialEnd]
    incidents: list[dict[str, object]]
    unwatched: list[dict[str, str | None]] | None  # None without a record
    job: dict[str, object] | None


class DiagnosisRequest(TypedDict):
    """What the playbook asks of each host."""

    condor_config: str | None
    since: str
    until: str
    job: str | None
    nat_idle_timeout: int | None
    expiry_warning_days: int
    timeout: int
    with_roster: bool


class SummariesRequest(TypedDict):
    condor_config: str | None


class Roster(TypedDict):
    """The machines that the collector lists."""

    startd: list[str]
    schedd: list[str]
    master: list[str]
    is_filling: bool


class RecordedCaller(TypedDict):
    address: str
    port: int
    protocol: str
    calls: int
    seconds_ago: int
    is_recent: bool
    can_be_trusted: bool  # poolnet_trusted_networks would admit it


class Callers(TypedDict):
    """Those that our firewall rules refuse, or would."""

    listed: list[RecordedCaller]  # the recent ones first, and of those the busiest
    count: int
    is_full: bool
    is_enforced: bool


class _WithCredentials(TypedDict, total=False):
    credentials: list[CredentialEnd]  # A watcher's summary has none.


class Diagnosis(_WithCredentials):
    """What a host gives the pool's report. It is no part of the public result."""

    findings: list[dict[str, Any]]  # packed
    unchecked: list[tuple[str, str]]  # what, and why
    daemons: dict[str, str]
    headroom: Headroom | None
    deployed: Deployed | None
    machine: str
    ages: dict[str, int]  # of the daemons that run
    hosts: list[str]  # its addresses
    calls_from: str  # the one of them that its collector sees
    chosen_by: dict[str, str]  # for each that it advertises, which setting chose it
    is_welcome: bool  # every collector takes every daemon
    roster: Roster | None
    callers: Callers | None
    clock: list[float]  # at the start and at the end
    history: History | None
    summary_age: int | None  # None unless this is from the summary that its watcher publishes
    written: dict[str, float] | None  # when site.yml last changed each part; None if not known
    retired_workers: list[str]  # on a central manager


class PortInfoRequest(TypedDict):
    condor_config: str | None


class DaemonSockets(TypedDict):
    processes: int
    listening: list[int]
    inbound: int
    outbound: int


class PortUse(TypedDict):
    range: str
    set_by: str
    size: int
    used: int
    time_wait: int
    need_now: int
    need_at_full_load: int


class PortInfoResult(TypedDict):
    msg: str
    daemons: dict[str, DaemonSockets]
    running_jobs: int
    ports_per_job: float | None
    ports: PortUse
    headroom: Headroom | None
    bypassing: dict[str, list[int]]
    explanation: str
    unchecked: list[str]
