"""What a run knows so far. Each task on each host is a new process, so it is kept in files."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, TypedDict, TypeVar

from ...module_utils._atomic import replace_file
from .._ansible.internals import run_folder

Value = TypeVar("Value")


class Record(Generic[Value]):
    """Values of one type by key, as JSON gives them back. They go when the run ends."""

    def __init__(self, name: str) -> None:
        self._name = name

    def get(self, *key: str) -> Value | None:
        path = self._path(key)
        return json.loads(path.read_bytes()) if path.exists() else None

    def put(self, value: Value | None, *key: str) -> None:
        replace_file(self._path(key), json.dumps(value).encode(), writer=str(os.getpid()))

    def _path(self, key: tuple[str, ...]) -> Path:
        digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()
        return run_folder() / f"poolnet-{self._name}-{digest}"


class Plan(TypedDict):
    """What the first play of one of our playbooks leaves for the others."""

    playbook: str
    hosts: dict[str, str]  # each with its kind, in the order of a rollout
    is_check: bool
    batches: list[str]
    sample: str
    has_test_job: bool
    retiring: list[str]
    remote: list[str]  # those of them that are retired through HTCondor


class LeftOut(TypedDict):
    """What one of our playbooks does not look at. Each host has its kind."""

    by_limit: dict[str, str]
    by_inventory: dict[str, str]  # They are in the members file.
    by_tags: list[str]


LEFT_OUT = Record[LeftOut]("left-out")  # by the run
PLAN = Record[Plan]("plan")  # until its summary is printed
SERVERS = Record[list[str]]("servers")  # by the run; those outside --limit too
_ACCOUNTS = Record[dict[str, Any]]("account")
_IN_OTHER_PLAYS = {"collector.provide", "collector.finish", "collector.settle"}


@dataclass
class Account:
    """One host in one playbook of ours, or in one role of another."""

    run: str
    parts: list[str]  # such as sysctl and smoke, in order
    state: Literal["present", "absent"] = "present"
    was_asked: bool = False
    todo: list[str] = field(default_factory=list)  # the steps that it has yet to take
    results: dict[str, dict[str, Any]] = field(default_factory=dict)  # of steps taken in one task

    changes: list[str] = field(default_factory=list)
    diffs: list[str] = field(default_factory=list)  # their keys, with --diff
    put_off: dict[str, str] = field(default_factory=dict)  # what is still to do, by the part
    others_lack: list[str] = field(default_factory=list)  # sentences on hosts outside --limit
    notes: dict[str, list[str]] = field(default_factory=dict)  # by the part
    proved: list[str] = field(default_factory=list)
    failure: str = ""
    is_refused: bool = False  # by the survey, and so untouched
    stops_all: bool = False  # for a reason that bears on the other hosts
    is_unreachable: bool = False

    is_enforcing: bool | None = None  # None without our firewall rules
    has_broker: bool | None = None  # None unless it is seen to use the collectors that it should
    drain_deadline: float = 0
    is_stopped: bool = False

    def save(self, host: str) -> None:
        _ACCOUNTS.put(asdict(self), host)

    def batch_steps(self) -> list[str]:
        """Those that it has yet to take in its batch."""
        return [step for step in self.todo if step not in _IN_OTHER_PLAYS]

    def is_done_in_its_batch(self) -> bool:
        if self.batch_steps() or any(each.get("needs_proof") for each in self.results.values()):
            return False
        return "smoke" not in self.parts or bool(self.proved)


def account_of(host: str, run: str = "") -> Account | None:
    stored = _ACCOUNTS.get(host)
    return Account(**stored) if stored and run in {"", stored["run"]} else None


def accounts_of(hosts: list[str], run: str = "") -> dict[str, Account]:
    return {host: account for host in hosts if (account := account_of(host, run))}
