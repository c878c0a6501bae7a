"""The jobs: on each worker a stream of short ones, and one that lasts the whole rehearsal."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence

from lab.jobs import as_user
from lab.podman import LabError, shell
from lab.short_jobs import RETURNS_ITS_ID, Account, account_from

from .hosts import Host

_OVER = "/run/rehearsal-is-over"
_DESCRIPTION = RETURNS_ITS_ID + 'requirements = Machine == "{machine}"\n{more}\n'
# The claim is kept, since at HTCondor's own timers a new match takes up to a minute.
_STREAM = "max_materialize = 2\nkeep_claim_idle = 60\nqueue 10000"
_SCHEDD_LOG = 'cat "$(condor_config_val SCHEDD_LOG)"* || journalctl -o cat -t condor_schedd _UID=0'
_HELD = "5"
MATCH_SECONDS = 150  # two of the negotiator's default cycles, and a start


class RefusedError(LabError):
    """The schedd did not take a job."""


class Work:
    def __init__(self, hosts: Sequence[Host], commands: Mapping[str, object]) -> None:
        self._workers = [host for host in hosts if host.group == "worker"]
        self._commands = "".join(f"{name} = {value}\n" for name, value in commands.items())
        self._streams: dict[str, str] = {}  # each worker's cluster
        self._long: dict[str, str] = {}

    def try_a_job(self) -> tuple[bool, bool]:
        """Whether it was ever matched, and whether its file came back."""
        as_user("rm -f job.log out.*")
        cluster = self._submit(self._workers[0], "true", "queue")
        deadline, status = time.monotonic() + MATCH_SECONDS, ""
        while not _returned(cluster) and status != _HELD and time.monotonic() < deadline:
            time.sleep(1)
            status = as_user(f"condor_q {cluster} -af JobStatus || true")
        was_matched = bool(as_user("grep -v -e '^000 ' job.log | grep -E '^[0-9]{3} ' || true"))
        has_run = bool(_returned(cluster))
        as_user(f"condor_rm {cluster} || true; condor_wait -wait 30 job.log || true")
        return was_matched, has_run

    def start(self) -> None:
        as_user("rm -f job.log out.*")
        for worker in self._workers:
            waiting = f"until test -e {_OVER}; do sleep 1; done"
            self._long[worker.hostname] = self._submit(worker, waiting, "priority = 1\nqueue")
        for worker in self._workers:
            self._streams[worker.hostname] = self._submit(worker, "sleep 2", _STREAM)

    def idle_workers(self, jobs: int = 3) -> list[str]:
        """Those that do not finish so many more. Of three, one has started after this call."""
        wanted = {name: _returned(cluster) + jobs for name, cluster in self._streams.items()}
        return _lacking(self._streams, wanted, MATCH_SECONDS + 10 * jobs)

    def end_long_jobs(self) -> list[str]:
        """Returns the workers whose long job does not return its file."""
        for worker in self._workers:
            shell(worker.name, f"touch {_OVER}")
        return _lacking(self._long, dict.fromkeys(self._long, 1), MATCH_SECONDS)

    def _submit(self, worker: Host, script: str, more: str) -> str:
        more = self._commands + more
        description = _DESCRIPTION.format(script=script, machine=worker.hostname, more=more)
        said = as_user("condor_submit 2>&1 || true", description)
        if "submitted to cluster" not in said:
            raise RefusedError(" ".join(said.split()))
        return said.partition("submitted to cluster")[2].partition(".")[0].strip()


def account() -> Account:
    return account_from(as_user, _SCHEDD_LOG)


def _lacking(clusters: Mapping[str, str], wanted: Mapping[str, int], seconds: int) -> list[str]:
    deadline = time.monotonic() + seconds
    while True:
        lacking = [name for name, cluster in clusters.items() if _returned(cluster) < wanted[name]]
        if not lacking or time.monotonic() > deadline:
            return lacking
        time.sleep(1)


def _returned(cluster: str) -> int:
    return len(as_user(f"find . -name 'out.{cluster}.*' -size +0").split())
