"""What administrators and users do on any day. None of it is a fault."""

from __future__ import annotations

import time

from lab.podman import LabError, shell

from ..plan import Act, Pool
from ..recording import Caused
from . import product

_ON_A_JOB = {
    "hold": "condor_hold {job}; sleep {seconds}; condor_release {job}",
    "remove": "condor_rm {job}",
    "preempt": "condor_vacate_job {job}",
}
_ON_A_HOST = {
    # A drain of a worker with no jobs is over at once, and then there is none to cancel.
    "drain": "condor_drain {host}; sleep {seconds}; condor_drain -cancel {host} || true",
    "restart": "systemctl restart condor; sleep {seconds}",
    "reconfig": "condor_reconfig",
}
# A job that is about to end might be gone before the command reaches it.
_RUNNING = "JobStatus == 2 && JobCurrentStartDate + Seconds > time() + 10"


def carry_out(act: Act, pool: Pool) -> Caused:
    host = pool.host(act.hosts[0])
    job, owner = _running_job(act) if act.scope == "job" else ("", "root")
    began, error = time.time(), ""
    try:
        if act.what == "run_of_ours":
            product.change(host)
        else:
            script = (_ON_A_JOB | _ON_A_HOST)[act.what]
            script = script.format(job=job, host=host.hostname, seconds=act.seconds)
            shell(host.name, script, user=owner)
    except LabError as failure:  # A part of it may have been done, so it stays on record.
        error = str(failure)[-300:]
    return Caused(act, began, time.time(), job, error)


def _running_job(act: Act) -> tuple[str, str]:
    """Its id and its owner."""
    query = f"condor_q -allusers -constraint '{_RUNNING}' -af:j Owner"
    for _try in range(20):
        if found := shell(act.hosts[0], query, check=False).splitlines():
            job, owner = found[act.start % len(found)].split()
            return job, owner
        time.sleep(3)
    raise LabError(f"no job ran on {act.hosts[0]} for a minute")
