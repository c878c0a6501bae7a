"""Submits, watches and removes the test jobs, with no more rights than their user has."""

from __future__ import annotations

import contextlib
import json
import os
import pwd
import secrets
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from .._node.commands import SYSTEM_PATH
from .._node.errors import NodeError
from .._node.processes import wait_until
from .._text import printable

MEMORY_MB = 32
_FILE_SIZE = 1 << 16  # many full-size packets
_TOOL_TIMEOUT = 120
_REMOVAL_TIME = 10
_MARK = "PoolnetSmokeTest"
# A slot that someone holds is never taken. The schedd removes the jobs if we are killed.
_DESCRIPTION = """\
executable = /bin/cp
transfer_executable = false
arguments = input copy.$(Process)
should_transfer_files = yes
transfer_input_files = input
transfer_output_files = copy.$(Process)
notification = never
batch_name = poolnet-smoke
periodic_remove = time() - QDate > {lifetime}
requirements = Machine == "$(machine)" && ({requirements}) && \\
    (TARGET.RemoteUser =?= undefined || TARGET.RemoteUser =?= MY.User)
+{mark} = "{token}"
queue machine in ({machines})
"""


class Job(TypedDict, total=False):
    """HTCondor leaves out what a job does not have."""

    ProcId: int
    JobStatus: int
    HoldReason: str
    LastMatchTime: int
    LastRejMatchReason: str
    NumShadowStarts: int


class Jobs:
    def __init__(self, user: pwd.struct_passwd, folder: Path) -> None:
        self._user, self._folder = user, folder
        self._token, self._cluster = secrets.token_hex(8), ""

    def submit(self, machines: Sequence[str], commands: Mapping[str, str], lifetime: int) -> None:
        """One job for each machine, numbered in that order."""
        lines = {"request_memory": str(MEMORY_MB), "request_disk": "1024"}
        lines |= {name: value.replace("$", "$(DOLLAR)") for name, value in commands.items()}
        wanted = next((v for name, v in lines.items() if name.lower() == "requirements"), "true")
        ours = _DESCRIPTION.format(
            lifetime=lifetime,
            requirements=wanted,
            mark=_MARK,
            token=self._token,
            machines=" ".join(machines),
        )
        text = "".join(f"{name} = {value}\n" for name, value in lines.items()) + ours
        self._cluster = self._run("condor_submit", "-terse", stdin=text).partition(".")[0].strip()

    def in_queue(self) -> dict[int, Job]:
        attributes = ",".join(Job.__annotations__)
        listed = self._run("condor_q", *self._selection(), "-json", "-attributes", attributes)
        return {each["ProcId"]: each for each in json.loads(listed.strip() or "[]")}

    def intact_copies(self) -> set[int]:
        sums = self._run("sh", "-c", "cksum input copy.* || true").splitlines()
        files = {name: checksum for checksum, _space, name in (s.rpartition(" ") for s in sums)}
        same = (name for name, checksum in files.items() if checksum == files["input"])
        return {int(name[5:]) for name in same if name[5:].isdecimal()}

    def remove(self) -> None:
        """A shadow that waits for a dead worker would keep its job in the queue."""
        for force in ((), ("-forcex",)):
            if not self.in_queue():
                return
            with contextlib.suppress(NodeError):  # They may have ended meanwhile.
                self._run("condor_rm", *force, *self._selection())
            wait_until(lambda: not self.in_queue(), _REMOVAL_TIME)
        if self.in_queue():
            raise NodeError(f"The test jobs are still in the queue: condor_rm {self._cluster}")

    def _selection(self) -> tuple[str, ...]:
        # A submission that timed out may still have gone through.
        return (self._cluster,) if self._cluster else ("-constraint", f'{_MARK} == "{self._token}"')

    def _run(self, *command: str, stdin: str = "") -> str:
        user = self._user
        kept = {name: os.environ[name] for name in ("CONDOR_CONFIG",) if name in os.environ}
        path = f"{os.environ.get('PATH', SYSTEM_PATH)}:{SYSTEM_PATH}"
        try:
            done = subprocess.run(
                command,
                input=stdin,
                cwd=self._folder,
                env={"HOME": user.pw_dir, "USER": user.pw_name, "PATH": path, **kept},
                user=user.pw_uid,
                group=user.pw_gid,
                extra_groups=os.getgrouplist(user.pw_name, user.pw_gid),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TOOL_TIMEOUT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise NodeError(f"{command[0]} did not end in {_TOOL_TIMEOUT} s.") from None
        if done.returncode:
            complaint = printable(" ".join((done.stderr or done.stdout).split()))
            raise NodeError(f"{command[0]} failed for {user.pw_name}: {complaint}")
        return done.stdout


@contextlib.contextmanager
def jobs_of(user: pwd.struct_passwd) -> Iterator[Jobs]:
    with tempfile.TemporaryDirectory(prefix="poolnet-smoke-", dir="/var/tmp") as name:
        folder = Path(name)
        (folder / "input").write_bytes(secrets.token_bytes(_FILE_SIZE))
        for path in (folder / "input", folder):
            os.chown(path, user.pw_uid, user.pw_gid)
        jobs = Jobs(user, folder)
        try:
            yield jobs
        finally:
            jobs.remove()
