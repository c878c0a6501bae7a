import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import find_sinful
from ansible_collections.poolnet.htcondor.plugins.module_utils._drain.server import _whose

LEAVERS = {"w1": {"names": ["w1", "node1.a.test"], "addresses": ["192.0.2.1"], "port": 9618}}
OWN, OTHER, CCB = "192.0.2.1", "192.0.2.2", "?CCBID=192.0.2.9:9618%231"


@pytest.mark.parametrize(
    ("machine", "host", "route", "found"),
    [
        ("Node1.a.test", OTHER, CCB, {"w1": True}),
        ("x.a.test", OWN, "", {"w1": True}),
        ("w1.a.test", OWN, CCB, {"w1": True}),
        ("x.a.test", OWN, CCB, {"w1": False}),
        ("w1.b.test", OTHER, "", {"w1": False}),
        ("w10.a.test", OTHER, "", {}),
    ],
)
def test_whose_a_job_is_and_whether_that_is_sure(machine, host, route, found):
    assert _whose(machine, find_sinful(f"<{host}:9618{route}>"), LEAVERS) == found
