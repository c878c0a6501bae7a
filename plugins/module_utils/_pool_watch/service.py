"""The watcher's program and its systemd unit."""

from __future__ import annotations

import base64
import hashlib
import os
import shutil
import sys
import zlib
from pathlib import Path

from .._node.changes import HEADER, Changes, read_bytes, read_text
from .._node.commands import attempt, run
from .._node.errors import NodeError
from .._node.processes import Process
from .._node.systemd import has_systemd, is_enabled
from .._text import printable
from .interface import Request
from .lists import Lists, render_lists
from .places import AD, LISTS, PROGRAM, STORE, UNIT, UNIT_FILE

# It reads which sockets the daemons and the jobs hold, and HTCondor's tools take on the condor
# account. They prove who they are by a folder in /tmp, so that cannot be private.
# CAP_DAC_READ_SEARCH would do for reading, but a container lacks it.
_UNIT_TEXT = f"""\
{HEADER}[Unit]
Description=Watcher of the HTCondor pool's networking
After=condor.service
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={{command}}
SyslogIdentifier=poolnet-watch
Restart=always
RestartSec=10
WatchdogSec=300
TimeoutStopSec=15
StateDirectory={STORE.parent.name}
RuntimeDirectory={AD.parent.name}
RuntimeDirectoryPreserve=yes
UMask=0022
Nice=5
CPUQuota=50%
MemoryMax=400M
TasksMax=128
OOMScoreAdjust=500
LimitCORE=0
CapabilityBoundingSet=CAP_DAC_OVERRIDE CAP_SYS_PTRACE CAP_SETUID CAP_SETGID
NoNewPrivileges=yes
ProtectSystem=strict
ReadWritePaths=/tmp{{more_paths}}
ProtectHome=read-only
PrivateDevices=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectKernelLogs=yes
InaccessiblePaths=-/etc/shadow -/etc/gshadow -/etc/ssh -/root/.ssh -/run/docker.sock
RestrictSUIDSGID=yes
ProtectControlGroups=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
RestrictNamespaces=yes
RestrictRealtime=yes
LockPersonality=yes
SystemCallArchitectures=native
SystemCallFilter=~@clock @debug @module @mount @obsolete @raw-io @reboot @swap
SystemCallErrorNumber=EPERM

[Install]
WantedBy=multi-user.target
"""


def install(request: Request, changes: Changes, *, has_gate: bool) -> bool:
    """Return whether the lists, or the options, are new."""
    _install_program(request, changes)
    lists = render_lists(Lists(request["name"], request["needs"], request["accept"]))
    has_new_lists = changes.write(LISTS, lists)
    command = [str(PROGRAM), *_arguments(request, lists), *(["--gate"] if has_gate else [])]
    folder = os.path.dirname(request["metrics_file"] or "")
    more_paths = f" -{folder}" if folder else ""
    text = _UNIT_TEXT.format(command=" ".join(command), more_paths=more_paths)
    is_new = changes.write(UNIT_FILE, text)
    if is_new or not is_enabled(UNIT):
        if not is_enabled(UNIT):
            changes.record("enable", UNIT)
        if not changes.check_mode:
            run("systemctl", "enable", UNIT)  # which has systemd read the file too
    if has_systemd() and (is_new or _running_command()[-len(command) :] != command):
        changes.record("restart", UNIT)
        if not changes.check_mode:
            _restart()
    return has_new_lists or is_new


def remove(changes: Changes) -> None:
    if UNIT_FILE.exists() and not changes.check_mode:
        run("systemctl", "disable", *(["--now"] if has_systemd() else []), UNIT)
    changes.write(LISTS, None)
    was_installed = changes.remove(UNIT_FILE)
    if was_installed and has_systemd() and not changes.check_mode:
        run("systemctl", "daemon-reload")
        attempt("systemctl", "reset-failed", UNIT)
    # Without our unit, it is a copy that an administrator has put there.
    if was_installed or STORE.parent.exists():
        changes.write(PROGRAM, None)
    for folder in filter(Path.exists, (STORE.parent, AD.parent)):
        changes.record("remove", str(folder))
        if not changes.check_mode:
            shutil.rmtree(folder)


def metrics_file_in_use() -> Path | None:
    return Path(file) if (file := option_in_use("metrics-file")) else None


def is_gate_on() -> bool:
    return "--gate" in read_text(UNIT_FILE).split()


def option_in_use(name: str) -> str:
    words = read_text(UNIT_FILE).split()
    return words[words.index(f"--{name}") + 1] if f"--{name}" in words else ""


def _install_program(request: Request, changes: Changes) -> None:
    """It runs on the Python that Ansible uses here, which is known to be new enough."""
    first_line = f"#!{sys.executable} -I\n".encode()
    before = read_bytes(PROGRAM)
    archive = (before or b"").removeprefix(first_line)
    if before and before != archive and hashlib.sha256(archive).hexdigest() == request["digest"]:
        changes.write(PROGRAM, before, 0o755)
    elif changes.check_mode:
        changes.record_text(
            str(PROGRAM), None if before is None else "another build\n", "this build\n"
        )
    else:
        changes.write(
            PROGRAM, first_line + zlib.decompress(base64.b64decode(request["archive"])), 0o755
        )


def _arguments(request: Request, lists: str | None) -> list[str]:
    options = {
        "keep-days": request["keep_days"],
        "megabytes": request["max_megabytes"],
        "one-in": request["one_in"],
        "expiry-warning-days": str(request["expiry_warning_days"]),
        "metrics-file": request["metrics_file"],
        "condor-config": request["condor_config"],
        "build": hashlib.sha256(f"{request['digest']}{lists}".encode()).hexdigest()[:12],
    }
    pairs = [*(("kind", each) for each in request["kinds"]), *options.items()]
    pairs += [("server", each) for each in request["servers"]]
    words = [word for name, value in pairs if value for word in (f"--{name}", str(value))]
    return ["watch", *words, *([] if request["probes"] else ["--no-probes"])]


def _running_command() -> list[str]:
    pid = attempt("systemctl", "show", UNIT, "-p", "MainPID", "--value").stdout.strip()
    return Process(int(pid or 0), 0, "").read("cmdline").split("\0")[:-1]


def _restart() -> None:
    if attempt("systemctl", "restart", UNIT).returncode:
        said = attempt("journalctl", "-u", UNIT, "-n", "8", "-o", "cat").stdout
        raise NodeError(
            f"{UNIT} does not start: {printable(' '.join(said.split()[-60:]))} HTCondor is not"
            " affected. To go on without it, set pool_watch_enabled: false."
        )
