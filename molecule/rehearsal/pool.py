"""Builds the site's pool, and replaces no more of its settings than it takes to run a job."""

from __future__ import annotations

import secrets
import shlex
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath
from typing import NamedTuple

from lab.podman import LabError, container, podman, shell, write
from lab.pool import admit_operator

from . import fitting
from .config import Config
from .folder import Site
from .hosts import SUBMIT, Host, connect, hosts_for, start
from .work import RefusedError, Work

_FORMING_SECONDS = 90
_FOLDERS = r"LOCAL_DIR|LOG|SPOOL|LOCK|RUN|(SLOT\w+_)?EXECUTE|PER_JOB_HISTORY_DIR"
_FILES = r"\w+_LOG|\w*HISTORY|\w+_ADDRESS_FILE"


class Trouble(NamedTuple):
    what: str
    remedies: Sequence[fitting.Fitting]


def start_nodes(site: Site) -> list[Config]:
    """With the site's files in place. HTCondor is not started yet."""
    reader = Host("reader", 0, "worker", full_name="reader.lab.test")
    start(reader)
    hosts = hosts_for(Config(reader, site)["COLLECTOR_HOST"])
    podman("rm", "--force", "--time=0", container(reader.name))
    with ThreadPoolExecutor() as threads:
        list(threads.map(start, hosts))
    connect(hosts)
    configs = [Config(host, site) for host in hosts]
    for config in configs:
        admit_operator(config.host)
        fitting.fit(config, hosts)
    return configs


def make_it_run(configs: Sequence[Config], work: Work, say: Callable[[str], None]) -> None:
    hosts = [config.host for config in configs]

    def changes_something(remedy: fitting.Fitting) -> bool:
        before = sum(len(config.replaced) for config in configs)
        for config in configs:
            remedy(config, hosts)
        return sum(len(config.replaced) for config in configs) > before

    key, tried = secrets.token_hex(32), set[fitting.Fitting]()
    while True:
        _restart(configs, key)
        if not (trouble := _trouble_forming(hosts) or _trouble_running(work)):
            return
        say(f"{trouble.what}. Replacing more settings")
        for remedy in (each for each in trouble.remedies if each not in tried):
            tried.add(remedy)
            if changes_something(remedy):
                break
        else:
            raise LabError(
                f"{trouble.what}, on HTCondor's own daemons, so nothing was rehearsed. ARGS=--keep"
                " leaves the nodes up, with their logs."
            )


def _restart(configs: Sequence[Config], key: str) -> None:
    for config in configs:
        shell(config.host.name, "systemctl kill -s KILL condor; systemctl stop condor", check=False)
        _make_folders(config)
        for name in ("SEC_TOKEN_POOL_SIGNING_KEY_FILE", "SEC_PASSWORD_FILE"):
            if config[name]:
                write(config.host.name, shlex.quote(config[name]), key, "600")
    identity = shlex.quote(f"condor@{configs[0]['TRUST_DOMAIN']}")
    token = shell(configs[0].host.name, f"condor_token_create -identity {identity}", check=False)
    for config in configs:
        file = shlex.quote(f"{config['SEC_TOKEN_SYSTEM_DIRECTORY']}/lab")
        write(config.host.name, file, f"{token}\n", "600")
        shell(
            config.host.name, "systemctl reset-failed; systemctl enable --now condor", check=False
        )


def _make_folders(config: Config) -> None:
    folders = [config[name] for name in config.names(_FOLDERS)]
    folders += [str(PurePosixPath(config[name]).parent) for name in config.names(_FILES)]
    paths = sorted({shlex.quote(each) for each in folders if each.startswith("/")})
    script = "\n".join(f"test -e {path} || install -d -o condor -g condor {path}" for path in paths)
    shell(config.host.name, script)


def _trouble_forming(hosts: Sequence[Host]) -> Trouble | None:
    def listed(options: str) -> list[str]:
        query = f"timeout 20 condor_status {options} -af Machine"
        return shell(hosts[0].name, query, check=False).split()

    def missing(group: str, options: str) -> list[str]:
        found = listed(options)
        return [
            each.hostname for each in hosts if each.group == group and each.hostname not in found
        ]

    deadline = time.monotonic() + _FORMING_SECONDS
    while True:
        unlisted = missing("worker", "-master") + missing("submit", "-schedd")
        without_slots = missing("worker", "-constraint 'TotalCpus >= 2'")
        if not unlisted and not without_slots:
            return None
        if time.monotonic() < deadline:
            time.sleep(2)
        elif unlisted:
            return Trouble(f"The collector does not list {', '.join(unlisted)}", [fitting.logins])
        else:
            remedies = [fitting.slots, fitting.logins]
            return Trouble(f"{without_slots[0]} does not offer two cores", remedies)


def _trouble_running(work: Work) -> Trouble | None:
    try:
        was_matched, has_run = work.try_a_job()
    except RefusedError as error:
        return Trouble(f"{SUBMIT} refused a job ({error})", [fitting.submit_policy, fitting.logins])
    if has_run:
        return None
    if was_matched:
        return Trouble("A job did not run to its end", [fitting.job_policy, fitting.logins])
    remedies = [fitting.start_policy, fitting.job_policy, fitting.slots, fitting.logins]
    return Trouble("A job was not matched", remedies)
