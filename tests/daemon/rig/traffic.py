"""Steady traffic in the background, to show that nobody is lost while something else happens."""

import contextlib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

from .wire import TIMEOUT, request

_MOST_CLIENTS = 20000


@contextlib.contextmanager
def steady_traffic(node):
    """On the way out, raises if a client was refused or did not reach its endpoint."""
    endpoint, done = node.endpoint("steady"), threading.Event()
    started = threading.Event()

    def call():
        for number in range(_MOST_CLIENTS):
            is_last = done.is_set()  # So one client comes before the block, and one after it.
            with socket.create_connection(("127.0.0.1", node.port), TIMEOUT) as client:
                client.sendall(request("steady") + b"%06d" % number)
                assert endpoint.numbers(1) == [number]
            started.set()
            if is_last:
                return number
            done.wait(0.005)
        raise AssertionError("the traffic ran out before the test ended")

    with ThreadPoolExecutor(1) as pool:
        calls = pool.submit(call)
        try:
            started.wait(TIMEOUT)
            yield
        finally:
            done.set()
        assert calls.result() > 0
