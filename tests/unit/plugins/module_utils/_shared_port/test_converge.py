"""On a node without HTCondor, where the files are staged. The swap scenario has the rest."""

import base64
import socket
import subprocess
import zlib
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._shared_port import (
    metrics_file,
    port_move,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._shared_port.converge import (
    PROGRAM,
    converge,
)

pytestmark = pytest.mark.scratch_node
DROP_IN = Path("/etc/condor/config.d/90-poolnet-shared-port.config")
SOUND = b"echo poolnet-shared-port 1.0\n"
NEEDS_STOCK = b"echo this host is a CCB client >&2; exit 3\n"


def run(program=SOUND, *, check_mode=False, **given):
    request = {
        "state": "present",
        "program": base64.b64encode(zlib.compress(program)).decode(),
        "version": "1.0",
        "implementation": "auto",
        "needs_broker": False,
        "port": None,
        "max_waiting": 7,
        "metrics_file": None,
        "restart": False,
        "timeout": 10,
        "workers": [],
        "allow_unguarded_swap": False,
    }
    changes = Changes(check_mode=check_mode)
    result = converge(request | given, changes)
    return result, [(each["verb"], each["subject"]) for each in changes.made], changes.notes


def test_check_mode_install_a_second_run_and_removal():
    planned = run(check_mode=True)[1]
    assert not PROGRAM.exists()
    result, made, notes = run(port=9700)
    assert made == planned == [("create", str(PROGRAM)), ("create", str(DROP_IN))]
    assert result == {"staged": True, "moved": False, "is_put_off": False, "needs_restart": False}
    assert "no handoff was tested" in notes[0]
    assert "SHARED_PORT_PORT = 9700\n" in DROP_IN.read_text()
    assert "MAX_WAITING = 7\n" in DROP_IN.read_text()
    assert run(port=9700)[1] == []
    assert run(state="absent")[1] == [("remove", str(DROP_IN)), ("remove", str(PROGRAM))]
    assert not any(path.exists() for path in (PROGRAM, DROP_IN, Path("/run/poolnet")))


def test_a_host_that_needs_stock_keeps_it_unless_the_user_insists():
    run()
    with pytest.raises(NodeError, match="is python, but this host is a CCB client"):
        run(NEEDS_STOCK, implementation="python")
    assert PROGRAM.read_bytes() == SOUND
    _result, _made, notes = run(NEEDS_STOCK)
    assert notes[0] == "The stock daemon serves here, because this host is a CCB client."
    assert not PROGRAM.exists()
    assert str(PROGRAM) not in DROP_IN.read_text()


@pytest.mark.parametrize("program", [b"exit 1\n", b"echo poolnet-shared-port 0.9\n"])
def test_a_file_that_fails_its_check_changes_nothing(program):
    with pytest.raises(NodeError, match="failed its own check"):
        run(program)
    assert not DROP_IN.exists()


def test_a_metrics_file_that_is_somebody_elses_is_refused():
    ours, theirs, link = Path("/run/ours.prom"), Path("/run/theirs.prom"), Path("/run/link.prom")
    ours.write_text("# HELP poolnet_shared_port_serving 1 while this daemon serves\n")
    theirs.write_text("# HELP node_load1\n")
    link.symlink_to(ours)
    for path in (theirs, link, Path("/run")):
        assert not metrics_file.is_ours(path)
        with pytest.raises(NodeError, match=f"{path} exists, and the daemon did not write it"):
            run(metrics_file=str(path))
    assert not DROP_IN.exists()
    run(metrics_file=str(ours))
    assert str(ours) in DROP_IN.read_text()


@pytest.mark.parametrize(("host", "family"), [("127.0.0.1", 2), ("::", socket.AF_INET6)])
def test_a_port_that_is_taken_names_its_holder(host, family):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    port_move.require_free(9700, None)
    with socket.create_server((host, 9700), family=family):
        port_move.require_free(9701, None)
        with pytest.raises(NodeError, match=r"port 9700, but \S+ \(pid 1\) has it"):
            port_move.require_free(9700, None)
