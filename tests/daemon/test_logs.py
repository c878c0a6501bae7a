"""The daemon's log and the audit log."""

import os
import re
import subprocess
import sys

from daemon.rig import builds
from daemon.rig.node import text_if_there
from daemon.rig.processes import eventually
from daemon.rig.wire import is_closed, request

CRASH_ON_BOOM = """
import os
_kind_of = kind_of
def kind_of(endpoint):
    if endpoint == b"boom":
        raise RuntimeError(os.environ["CONDOR_PRIVATE_SHARED_PORT_COOKIE"])
    return _kind_of(endpoint)
"""


def test_handoffs_are_not_logged_and_troubles_are_summarised(node):
    schedd = node.start().endpoint("schedd")
    node.line_up("schedd", range(50))
    schedd.numbers(50)
    for name in ("nobody_here", "a\nb") * 25:
        assert is_closed(node.connect(request(name)))
    node.process.terminate()
    node.process.wait(20)
    lines = node.log.splitlines()
    assert all(re.match(r"\d\d/\d\d/\d\d \d\d:\d\d:\d\d \S", line) for line in lines)
    expected = ["is serving", "nobody_here", "illegal", "24 more", "24 more", "EXITING"]
    assert len(lines) == len(expected)
    assert all(words in line for words, line in zip(expected, lines))


def test_a_traceback_reaches_the_log_without_the_cookie(node):
    node.install(builds.with_fault("shared/counters", CRASH_ON_BOOM))
    assert is_closed(node.start().connect(request("boom")))
    eventually(lambda: "died with status 1" in node.log)
    assert re.search(r'Traceback.*counters.py", line \d+, in kind_of', node.log, re.DOTALL)
    assert "RuntimeError: <hidden>" in node.log
    node.assert_serves()


def test_the_log_is_rotated(node):
    node.start(MAX_SHARED_PORT_LOG=100)
    old = node.log_file.with_suffix(".old")
    eventually(lambda: "is serving" in node.log)
    node.reload()
    assert "is serving" in old.read_text()
    assert "is serving" not in node.log


def test_only_so_many_rotated_logs_are_kept(plain_node):
    node = plain_node
    for year in (2001, 2002, 2003):
        node.log_file.with_suffix(f".{year}0101T000000").touch()
    node.start(MAX_SHARED_PORT_LOG="1 Day", MAX_NUM_SHARED_PORT_LOG=2)
    eventually(lambda: "is serving" in node.log)
    os.utime(node.log_file, (0, 0))
    node.reload()
    older, newer = sorted(node.log_file.parent.glob("SharedPortLog.*"))
    assert older.suffix == ".20030101T000000"
    assert "is serving" in newer.read_text()


def test_the_log_can_go_to_the_terminal(plain_node):
    node = plain_node

    node.spawn([node.program, "-f", "-t", "-p", str(node.port)], stderr=subprocess.PIPE)
    with node.process.stderr as errors:
        assert b"is serving" in errors.readline()
    assert not node.log_file.exists()


def test_the_audit_log_names_who_received_a_connection_on_disk(node):
    audit = node.folder / "log/Audit"
    node.start(SHARED_PORT_AUDIT_LOG=audit).assert_serves()
    for name, mode in (("tool_1", 0o777), ("tool_2", 0)):
        tool = node.endpoint(name, on_disk=True)
        os.chmod(tool.address, mode)
        (client,) = node.line_up(name, [1])
        assert tool.numbers(1) == [1]
        ending = f"via {tool.address} from 127.0.0.1:{client.getsockname()[1]}.\n"
        eventually(lambda: text_if_there(audit).endswith(ending))  # noqa: B023
    lines = audit.read_text().splitlines()
    assert len(lines) == 2
    for line in lines:
        assert f"PID = {os.getpid()}, UID = 0, GID = 0 " in line
        assert f"[executable '{os.path.realpath(sys.executable)}'" in line
