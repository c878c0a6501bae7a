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
from ..shared.worker_settings import Identity, Routing
from ..status import WORKER_NAME
from ..worker.event_loop import Server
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

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)


class Workers:
    def __init__(self, on_message: Callable[[Message], None], log: Callable[[str], None]) -> None:
        self._on_message, self._log = on_message, log
        self.all: list[Worker] = []
        self.current: Worker | None = None
        self.past: Snapshot = {}  # the counts of workers that have gone

    def snapshot(self) -> Snapshot:
        return combine([self.past, *(worker.snapshot for worker in self.all)])

    def replace(
        self, listeners: Sequence[socket.socket], routing: Routing, identity: Identity
    ) -> None:
        """Start a worker, and only when it serves tell the one before to stop accepting."""
        near, far = Channel.pair()
        keep = [far.fileno(), *(listener.fileno() for listener in listeners)]
        try:
            pid = spawn(WORKER_NAME, lambda: _work(listeners, routing, identity, far), keep)
        finally:
            far.close()
        worker = Worker(pid, near, accepting=True)
        self.all.append(worker)
        self.wait_until(lambda: worker.ready or worker not in self.all, _START_TIMEOUT)
        if not worker.ready or worker not in self.all:
            worker.kill()
            raise WorkerError("the process for handoffs did not start")
        if self.current:
            self.current.channel.send("drain")
        self.current = worker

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
        poller = select.poll()
        for descriptor in (*others, *(worker.channel.fileno() for worker in self.all)):
            poller.register(descriptor, select.POLLIN)
        poller.poll(max(0.0, seconds) * 1000)
        for worker in list(self.all):
            for _turn in range(64):
                message = worker.channel.receive() if worker in self.all else None
                if message is None:
                    break
                self._handle(worker, message)

    def _handle(self, worker: Worker, message: Message) -> None:
        worker.silent_ticks = 0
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
        self.past = combine([self.past, without_gauges(worker.snapshot)])
        if worker is self.current:
            self.current = None
            counts_for(self.past, PORT)["crashes"] += 1
            how = f"signal {-status}" if status < 0 else f"status {status}"
            self._log(f"The process for handoffs (pid {worker.pid}) died with {how}.")


def _work(
    listeners: Sequence[socket.socket], routing: Routing, identity: Identity, channel: Channel
) -> None:
    try:
        set_descriptor_limit(routing.max_descriptors)
        give_up_root()
        die_with_parent()
        Server(listeners, routing, identity, channel).run()
    except Exception as error:
        channel.send("log", lines=describe_exception(error))
        raise
