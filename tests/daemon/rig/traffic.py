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

    def call():
        for number in range(_MOST_CLIENTS):
            with socket.create_connection(("127.0.0.1", node.port), TIMEOUT) as client:
                client.sendall(request("steady") + b"%06d" % number)
                assert endpoint.numbers(1) == [number]
            if done.wait(0.005):
                return number
        raise AssertionError("the traffic ran out before the test ended")

    with ThreadPoolExecutor(1) as pool:
        calls = pool.submit(call)
        try:
            yield
        finally:
            done.set()
        assert calls.result() > 0
