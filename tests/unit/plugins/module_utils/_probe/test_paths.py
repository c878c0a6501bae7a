from ansible_collections.poolnet.htcondor.plugins.module_utils._members import needed_paths
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.paths import outcomes
from sample_fleet import DROPPED, sound_pool


def test_paths_are_linear_in_the_workers():
    members, results = sound_pool(100)
    assert sum(len(needed_paths(host, members)) for host in results) == 100 * 3 * 2 + 3 * 2


def test_a_path_is_as_bad_as_its_worst_address():
    direct, brokered = "<192.0.2.7:9618?sock=s>", "<192.0.2.8:9618?CCBID=1&sock=s>"
    probes = [
        {**DROPPED, "advertised": direct},
        {"outcome": "answered", "address": "[2001:db8::7]:9618", "advertised": direct},
        {"outcome": "answered", "address": "192.0.2.9:9618", "advertised": ""},
    ]
    callees = {"a": direct, "b": brokered, "c": "192.0.2.9"}
    assert outcomes(callees, probes) == {
        "a": DROPPED,
        "b": {"outcome": "ccb"},
        "c": {"outcome": "answered"},
    }
