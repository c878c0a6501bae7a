"""Needs, against servers on loopback."""

import http.server
import socket
import threading
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_watch import lists
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.services import failure_of


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(int(self.path.rpartition("/")[2]))
        self.send_header("Location", "http://127.0.0.1:9/")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as serving:
        serving.asked, serving.at = [], f"127.0.0.1:{serving.server_port}"
        threading.Thread(target=serving.serve_forever, args=[0.01], daemon=True).start()
        yield serving
        serving.shutdown()


@pytest.fixture
def closed():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unused.getsockname()[1]}"


def failure(service, proxy=""):
    return failure_of({"service": service, "proxy": proxy, "jobs": ""})


def test_a_port_is_tested_without_a_request(server, closed):
    assert (failure(server.at), server.asked) == (None, [])
    assert failure(closed) == (closed, "refuses calls")


@pytest.mark.parametrize(
    ("status", "is_met"), [(200, True), (302, True), (404, False), (503, False)]
)
def test_a_url_has_to_be_served_and_no_redirect_is_followed(server, status, is_met):
    expected = None if is_met else (server.at, f"is answered with HTTP {status}")
    assert (failure(f"http://{server.at}/{status}"), server.asked) == (expected, [f"/{status}"])


def test_a_dead_proxy_is_told_from_a_dead_server_behind_it(server, closed):
    assert failure(f"http://{closed}/200", server.at) is None
    assert server.asked == [f"http://{closed}/200"]
    assert failure(f"http://{closed}/503", server.at).server == closed
    assert failure(f"http://{server.at}/200", closed) == (
        closed,
        f"is behind a proxy, {closed}, that refuses calls",
    )


def test_format_1_of_the_lists_opens_whole(monkeypatch):
    monkeypatch.setattr(lists, "LISTS", Path(__file__).parents[3] / "stored/lists-1.json")
    name, [need], [entry] = lists.read_lists()
    assert (name, need["service"], entry["end"]) == ("w7", "db.example.org:5432", 1700000000)
