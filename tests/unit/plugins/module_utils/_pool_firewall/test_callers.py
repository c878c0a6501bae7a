"""Reading callers out of text that strangers and administrators wrote."""

import os
import time

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.callers import logs
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.callers.neighbours import (  # noqa: E501
    host_of,
)
from given_config import Given

QUERY = "Query info: matched=2; requirements={{{}}}; from=TOOL; peer=<{}:4>; projection={{}}"
MONTH = 30 * 86400


def callers(folder, line, age=60, name="CollectorLog"):
    stamp = time.strftime("%m/%d/%y %H:%M:%S", time.localtime(time.time() - age))
    (folder / name).write_bytes(b"\xff\0\n" + f"{stamp} {line}\n".encode())
    config = Given(LOG=str(folder), COLLECTOR_LOG=str(folder / "CollectorLog"))
    signs = logs.in_logs(config, 9618, 9618, Changes(check_mode=True))
    return [each.caller.address for each in signs]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (QUERY.format("true", "192.0.2.7"), ["192.0.2.7"]),
        (QUERY.format("true", "[2001:db8::7]"), ["2001:db8::7"]),
        (QUERY.format('x == "failed; peer=<192.0.2.66:1>"', "192.0.2.7"), ["192.0.2.7"]),
        (QUERY.format("true", "127.0.0.1"), []),
        ('ScheddAd     : Inserting ** "< far.example.org , 192.0.2.8 >"', ["192.0.2.8"]),
        ('StartdAd     : Inserting ** "< slot1@glidein , 10.0.0.5 >"', []),
        ("Got activate_claim request from shadow (192.0.2.9)", ["192.0.2.9"]),
        ("PERMISSION DENIED to unauthenticated@unmapped from host 192.0.2.10 for command 5", []),
        ("Matched <10.0.0.5:9618?CCBID=192.0.2.1:9618%231&sock=startd>", []),
        ("Sent by <0.0.0.0/0:1>, <1{{evil}}$(reboot):1> and from cafe", []),
    ],
)
def test_only_a_served_callers_address_comes_out_of_a_line(tmp_path, line, expected):
    assert callers(tmp_path, line) == expected


@pytest.mark.parametrize("name", ["CollectorLog.old", "Collector1Log"])
def test_rotated_logs_and_those_of_children_count_and_old_lines_do_not(tmp_path, name):
    os.mkfifo(tmp_path / "CollectorLog.pipe")
    line = QUERY.format("true", "192.0.2.7")
    assert callers(tmp_path, line, name=name) == ["192.0.2.7"]
    assert callers(tmp_path, line, MONTH, name) == []


@pytest.mark.parametrize(
    ("entry", "host"),
    [
        ("far.example.org:9618?sock=collector", "far.example.org"),
        ("<192.0.2.1:9618>", "192.0.2.1"),
        ("[2001:db8::1]:9618", "2001:db8::1"),
        ("2001:db8::/32", "2001:db8::/32"),
        ("192.0.2.0/255.255.255.0", "192.0.2.0/255.255.255.0"),
        ("192.0.*", "192.0.0.0/16"),
        ("condor@example.org/far.example.org", "far.example.org"),
        ("*/192.0.2.*", "192.0.2.0/24"),
        ("condor@example.org", "*"),
        ("*.example.org", "*.example.org"),
    ],
)
def test_each_way_to_write_a_neighbour(entry, host):
    assert host_of(entry) == host
