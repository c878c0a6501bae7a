"""A job that does not read what another sends it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from . import jobs
from .podman import shell, wait_for

_PYTHON_JOB = """\
executable = /usr/bin/python3
transfer_executable = false
transfer_input_files = {name}.py
arguments = {name}.py
requirements = Machine == "{node}.pool.test"
"""
_RECEIVER = """
import signal, socket
signal.alarm(150)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
link = socket.create_server(("", 5555)).accept()[0]
signal.sigwait([signal.SIGUSR1])
while link.recv(1 << 20): pass
"""
_SENDER = """
import signal, socket, time
signal.alarm(150)
link = socket.create_connection(("10.77.0.21", 5555))
while True:
    link.sendall(bytes(1 << 16))
    time.sleep(0.01)
"""


def _start(name: str, node: str, source: str) -> None:
    write = f"cat > {name}.py <<'END'{source}END\ntrue"
    jobs.submit(_PYTHON_JOB.format(name=name, node=node), 1, write)


@contextlib.contextmanager
def stalled_stream() -> Iterator[int]:
    """Gives the pid of the job on worker1, which reads nothing until it gets SIGUSR1."""
    _start("receiver", "worker1", _RECEIVER)
    wait_for("it to listen", lambda: shell("worker1", "ss -Htln sport = 5555"))
    _start("sender", "worker2", _SENDER)
    wait_for("a zero window", lambda: "persist" in shell("worker2", "ss -Htno dport = 5555"))
    try:
        yield int(shell("worker1", "pgrep -f '^[^ ]*python3 receiver.py'"))
    finally:
        jobs.remove_all()
