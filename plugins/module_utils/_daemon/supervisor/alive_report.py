"""Tell the master that we are alive (DC_CHILDALIVE). Until then it does not call itself ready.

The message goes through our own port, so a daemon that stops handing off also stops reporting,
and the master restarts it.
"""

from __future__ import annotations

import os
import signal
import socket
import time

from ..._cedar.frames import (
    DC_AUTHENTICATE,
    DC_CHILDALIVE,
    HEADER,
    connect_request,
    message,
    payload,
)
from ..._cedar.sinful import Address
from .aes_gcm import TAG_SIZE, seal
from .errors import UnsupportedError
from .fork import die_with_parent, spawn
from .log import Log
from .master_environment import Master, Session
from .privileges import as_root, give_up_root

_IV_SIZE = 16
_TIMEOUT = 20
_RETRY = 5


def alive_message(session: Session, pid: int, timeout: int) -> bytes:
    # Imported here, in a short-lived child, to keep libcrypto out of the resident processes.
    import hashlib  # noqa: PLC0415
    import hmac  # noqa: PLC0415

    attributes = (
        f"Command={DC_CHILDALIVE}",
        'UseSession="YES"',
        f'Sid="{session.identifier}"',
        'CryptoMethods="AES"',
    )
    hello = message(DC_AUTHENTICATE, len(attributes), *attributes, "", "")
    # HKDF-SHA256, for a key of one block. FIPS mode may refuse a short salt; zeros change nothing.
    extracted = hmac.digest(b"htcondor".ljust(32, b"\0"), session.secret.encode(), "sha256")
    key = hmac.digest(extracted, b"keygen\x01", "sha256")
    plain, iv = payload(pid, timeout), os.urandom(_IV_SIZE)
    header = HEADER.pack(1, _IV_SIZE + len(plain) + TAG_SIZE)
    # The digests of what was sent and received before encryption began; nothing was received.
    associated = hashlib.sha256(hello).digest() + bytes(32) + header
    return hello + header + iv + seal(key, iv, associated, plain)


def require_libcrypto() -> None:
    def encrypt() -> None:
        alive_message(Session("trial", "00"), 1, 1)

    if os.waitpid(spawn("poolnet-trial", encrypt, keep=()), 0)[1]:
        raise UnsupportedError("libcrypto with AES-GCM cannot be loaded")


class AliveReporter:
    """Reports from a child process, so that a busy master never blocks the supervisor."""

    def __init__(self, master: Master, session: Session, own: Address, log: Log) -> None:
        self._master, self._session, self._own, self._log = master, session, own, log
        self._child = 0
        self._due = 0.0
        self._failing = False

    def report_soon(self) -> None:
        self._due = 0.0

    def tick(self, timeout: int) -> None:
        now = time.monotonic()
        if self._child:
            pid, status = os.waitpid(self._child, os.WNOHANG)
            if not pid:
                return
            self._child = 0
            if status:
                self._due = min(self._due, now + _RETRY)
                if not self._failing:
                    self._log.write("Could not report alive to the master; will keep trying.")
            self._failing = bool(status)
        if now >= self._due:
            self._due = now + timeout / 3
            pid = os.getpid()
            try:
                self._child = spawn("poolnet-alive", lambda: self._send(pid, timeout), keep=())
            except OSError:
                self._due = now + _RETRY

    def stop(self) -> None:
        if self._child:
            os.kill(self._child, signal.SIGKILL)
            os.waitpid(self._child, 0)
            self._child = 0

    def _send(self, pid: int, timeout: int) -> None:
        address = self._master.address
        with as_root():  # The condor account may be unable to read the modules that this imports.
            data = alive_message(self._session, pid, timeout)
        give_up_root()
        die_with_parent()
        target = address.primary
        if address.endpoint:
            target, data = self._own, connect_request(address.endpoint, "SHARED_PORT") + data
        with socket.socket(socket.AF_INET6 if target.is_ipv6 else socket.AF_INET) as link:
            link.settimeout(_TIMEOUT)
            link.connect(target)
            link.sendall(data)
            link.recv(1)  # The master closes without a reply; a reset means it was not read.
