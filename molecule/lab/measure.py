"""What running jobs cost a submit node, and what a run of Ansible costs a host."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from .playbooks import Run
from .podman import shell

_MEASURE = """
ss -Htn state all '( not sport = :9618 and not sport = :22 )' | grep -v -e LISTEN -e TIME-WAIT |
    awk '{ sub(/.*:/, "", $4); print $4 }' | sort -u | wc -l
ls /proc/$(pgrep -ox condor_schedd)/fd | wc -l
for pid in $(pgrep -x condor_shadow); do
    ls /proc/$pid/fd
    awk '$6 ~ "^/" { print $6 }' /proc/$pid/maps | sort -u
done | wc -l
"""


class Usage(NamedTuple):
    ports: float
    schedd_descriptors: float
    shadow_files: float  # descriptors and mapped files: each takes one of fs.file-max


def usage() -> Usage:
    return Usage(*map(int, shell("submit1", _MEASURE).split()))


def for_each_job(idle: Usage, busy: Usage, jobs: int) -> Usage:
    return Usage(*((after - before) / jobs for before, after in zip(idle, busy)))


def ssh_commands(run: Run) -> Counter[str]:
    """How often a run with -vvv started ssh, sftp or scp, for each address."""
    return Counter(re.findall(r"(?m)^<(\S+)> SSH: EXEC ", run.output))
