"""What the watcher looks at between two diagnoses."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..._condor.config import Config, ConfigError
from ..._condor.drain import Drain
from ..._condor.layout import CORE_DAEMONS, DEFAULT_PORT, NamedCollector, named_collectors
from ..._condor.syslog import senders_of
from ..._node.changes import stat_of
from ..._node.journal import Senders
from ..._node.sockets import unix_listeners
from ..credentials.facts import Credentials
from ..evidence import Daemon, Evidence
from ..host.disks import FOLDER_SETTINGS, folders_of
from ..interface import CredentialEnd
from ..logs.own import LOG_SETTINGS, uses_syslog
from ..pool.collectors import collectors_of

_LOGS = tuple(f"{name}_LOG" for name in (*CORE_DAEMONS, "SHARED_PORT", "SHADOW"))
# A change to one of these can shut a host out of the pool, and leave no line in any log.
_CREDENTIALS = ("SEC_TOKEN_SYSTEM_DIRECTORY", "SEC_PASSWORD_DIRECTORY", "SEC_PASSWORD_FILE")
SETTINGS = ("DEBUG_TIME_FORMAT", "JOB_QUEUE_LOG", *LOG_SETTINGS, *FOLDER_SETTINGS, *_CREDENTIALS)
_MAY_KEEP_CALLERS_WAITING = {"negotiator", "shadow", "starter"}


class Targets(NamedTuple):
    daemons: tuple[Daemon, ...] = ()
    listeners: frozenset[int] = frozenset()  # the daemons', by inode
    ports: frozenset[int] = frozenset({DEFAULT_PORT})
    accounts: frozenset[int] = frozenset({0})
    own_hosts: frozenset[str] = frozenset()
    calls_from: frozenset[str] = frozenset()  # the addresses that HTCondor uses here
    folders: Mapping[str, str] = {}
    logs: tuple[str, ...] = ()
    master_log: str = ""
    journal: str = ""  # the schedd's
    syslog: Senders | None = None
    time_format: str = ""
    files: tuple[str, ...] = ()
    ad_file: str = ""
    collectors: tuple[NamedCollector, ...] = ()
    drain: Drain = Drain()
    credentials: tuple[CredentialEnd, ...] = ()

    def are_logs_public(self) -> bool:
        """Whether any user here can read them now, since a chmod calls for no diagnosis."""
        paths = self.folders.get("LOG"), self.master_log
        folder, log = (stat_of(Path(each)) if each else None for each in paths)
        return bool(folder and log and folder.st_mode & 0o001 and log.st_mode & 0o004)


def targets_of(config: Config, evidence: Evidence) -> Targets:
    """The config has SETTINGS."""
    listeners = {each.inode for each in evidence.connections if each.is_listening}
    with contextlib.suppress(OSError):
        listeners |= {each.inode for each in unix_listeners()}
    ports = {DEFAULT_PORT, evidence.settings.port if evidence.settings else DEFAULT_PORT}
    collectors: list[NamedCollector] = []
    with contextlib.suppress(ConfigError):
        ports |= {each.port for each in named_collectors(config)}
        collectors = collectors_of()
    folder = stat_of(Path(config.text("LOG", "/dev/null")))
    shared = evidence.addresses.shared if evidence.addresses else None
    advertised = [*shared.addresses, *shared.private_addresses] if shared else []
    credentials = evidence.credentials or Credentials()
    files = (*map(config.text, (*_CREDENTIALS, "MASTER_ADDRESS_FILE")), *credentials.files)
    return Targets(
        daemons=tuple(evidence.daemons or ()),
        listeners=frozenset(
            inode
            for inode in listeners
            if (owner := evidence.owners.get(inode))
            if owner.is_daemon and owner.name not in _MAY_KEEP_CALLERS_WAITING
        ),
        ports=frozenset(ports),
        accounts=frozenset({0, folder.st_uid if folder else 0}),
        own_hosts=frozenset(evidence.own_hosts()),
        calls_from=frozenset([*evidence.calling_addresses(), *(each.host for each in advertised)]),
        folders=folders_of(config),
        logs=tuple(filter(os.path.isabs, map(config.text, _LOGS))),
        master_log=config.text("MASTER_LOG"),
        journal=config.text("JOB_QUEUE_LOG"),
        syslog=senders_of(config) if uses_syslog(config) else None,
        time_format=config.text("DEBUG_TIME_FORMAT"),
        files=tuple(filter(None, files)),
        ad_file=config.text("SHARED_PORT_DAEMON_AD_FILE"),
        collectors=tuple(collectors),
        drain=evidence.drain,
        credentials=tuple(credentials.ends()),
    )
