"""The supervisor's view of its workers: one that accepts, and older ones finishing their work."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import time
from collections.abc import Callable, Sequence

from ..shared.channel import CLOSED, Channel, Message
from ..shared.counters import PORT, Snapshot, combine, counts_for, without_gauges
from ..shared.waiting_client import WaitingClient
from ..shared.worker_settings import Identity, Routing
from ..status import WORKER_NAME
from ..worker.event_loop import Server
from .client_copies import ClientCopies
from .errors import WorkerError
from .fork import die_with_parent, spawn
from .log import describe_exception
from .privileges import give_up_root, set_descriptor_limit

_START_TIMEOUT = 10
_SILENT_TICKS = 30  # a worker reports every second


class Worker:
    def __init__(self, pid: int, channel: Channel, *, accepting: bool) -> None:
        self.pid, self.channel, self.accepting = pid, channel, accepting
        self.snapshot: Snapshot = {}
        self.silent_ticks = 0
        self.ready = False
        self.sends_copies = False  # The first release's workers cannot.
        self.copies = ClientCopies()

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)


class Workers:
    def __init__(self, on_message: Callable[[Message], None], log: Callable[[str], None]) -> None:
        self._on_message, self._log = on_message, log
        self.all: list[Worker] = []
        self.current: Worker | None = None
        self.past: Snapshot = {}  # the counts of workers that have gone
        self.orphans: list[WaitingClient] = []  # of dead workers, for the next one to hold

    @property
    def needs_new(self) -> bool:
        return self.current is None or bool(self.orphans)

    def snapshot(self) -> Snapshot:
        return combine([self.past, *(worker.snapshot for worker in self.all)])

    def replace(
        self, listeners: Sequence[socket.socket], routing: Routing, identity: Identity
    ) -> None:
        """Start a worker, and only when it serves tell the one before to stop accepting."""
        set_descriptor_limit(routing.max_descriptors)  # for our copies, and for the worker
        near, far = Channel.pair()
        orphans, self.orphans = sorted(self.orphans, key=lambda orphan: orphan.since), []
        keep = [far.fileno(), *(listener.fileno() for listener in listeners)]
        keep += [orphan.descriptor for orphan in orphans]
        try:
            pid = spawn(
                WORKER_NAME, lambda: _work(listeners, routing, identity, far, orphans), keep
            )
        finally:
            far.close()
            for orphan in orphans:
                os.close(orphan.descriptor)
        worker = Worker(pid, near, accepting=True)
        self.all.append(worker)
        self.wait_until(lambda: worker.ready or worker not in self.all, _START_TIMEOUT)
        if not worker.ready or worker not in self.all:
            worker.kill()
            raise WorkerError("the process for handoffs did not start")
        if self.current:
            self.current.channel.send("drain")
        self.current = worker
        self._request_copies()

    def drop_copies(self) -> None:
        """Call this before slow work, during which a copy would keep a finished connection open.

        The next `listen` asks for them again.
        """
        for worker in self.all:
            worker.copies.drop()

    def stop_accepting(self) -> None:
        self.current = None
        for worker in self.all:
            worker.channel.send("drain")
        self.wait_until(lambda: not any(worker.accepting for worker in self.all), 1)
        for worker in self.all:
            if worker.accepting:
                worker.kill()

    def stop(self, grace: float) -> None:
        self.stop_accepting()
        self.wait_until(lambda: not self.all, grace)
        for worker in self.all:
            worker.kill()
        self.wait_until(lambda: not self.all, 1)

    def tick(self) -> None:
        # Counted in ticks, not by the clock, so that pausing the machine does not look like a hang.
        for worker in self.all:
            worker.silent_ticks += 1
            if worker.silent_ticks == _SILENT_TICKS:
                self._log(f"The process for handoffs (pid {worker.pid}) hangs; killing it.")
                worker.kill()

    def wait_until(self, done: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not done() and (left := deadline - time.monotonic()) > 0:
            self.listen(left)

    def listen(self, seconds: float, *others: int) -> None:
        """Wait for a message or for one of `others`, and deal with the workers' messages."""
        self._request_copies()
        poller = select.poll()
        channels = [each for worker in self.all for each in (worker.channel, worker.copies.channel)]
        for source in (*others, *(channel.fileno() for channel in channels if channel)):
            poller.register(source, select.POLLIN)
        poller.poll(max(0.0, seconds) * 1000)
        for worker in list(self.all):
            for _turn in range(64):
                if not worker.copies.receive():
                    break
            for _turn in range(64):
                message = worker.channel.receive() if worker in self.all else None
                if message is None:
                    break
                self._handle(worker, message)

    def _request_copies(self) -> None:
        for worker in self.all:
            if worker.sends_copies and not worker.copies.requested:
                with contextlib.suppress(OSError):  # Out of descriptors, serving comes first.
                    worker.copies.request(worker.channel)

    def _handle(self, worker: Worker, message: Message) -> None:
        worker.silent_ticks = 0
        worker.sends_copies |= "sends_copies" in message
        kind = message["type"]
        if kind == "counts":
            worker.snapshot = message["counts"]
        elif kind == "ready":
            worker.ready = True
        elif kind == "draining":
            worker.accepting = False
        elif kind == CLOSED:
            self._reap(worker)
        else:
            self._on_message(message)

    def _reap(self, worker: Worker) -> None:
        worker.kill()
        status = os.waitstatus_to_exitcode(os.waitpid(worker.pid, 0)[1])
        worker.channel.close()
        self.all.remove(worker)
        orphans = worker.copies.take_waiting()
        self.orphans += orphans
        self.past = combine([self.past, without_gauges(worker.snapshot)])
        if worker is self.current or orphans:
            counts_for(self.past, PORT)["crashes"] += 1
            how = f"signal {-status}" if status < 0 else f"status {status}"
            self._log(f"The process for handoffs (pid {worker.pid}) died with {how}.")
        if orphans:
            self._log(f"Kept {len(orphans)} of its waiting clients for the next one.")
        if worker is self.current:
            self.current = None


def _work(
    listeners: Sequence[socket.socket],
    routing: Routing,
    identity: Identity,
    channel: Channel,
    orphans: Sequence[WaitingClient],
) -> None:
    try:
        give_up_root()
        die_with_parent()
        server = Server(listeners, routing, identity, channel)
        server.adopt(orphans)
        server.run()
    except Exception as error:
        channel.send("log", lines=describe_exception(error))
        raise
