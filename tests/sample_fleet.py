"""Made-up results of a pool of any size, for the tests of the report."""

from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import (
    Evidence,
    Gauge,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.rules.registry import (
    diagnose,
)
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._fleet.report import (
    build_report,
    host_results,
)
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._paths import needed_paths

DROPPED = {"outcome": "dropped", "address": "192.0.2.7:9618", "meaning": "The port never replied."}
ROOM = {"running_jobs": 300, "more_jobs": 900, "limited_by": "ports", "max_jobs_running": 10000}


def logs_request(folder, since=None):
    """What the health module is asked, to judge a folder of logs."""
    unset = dict.fromkeys(("condor_config", "nat_idle_timeout"))
    return unset | {"log_dir": str(folder), "since": since, "fail_on": "never"}


def sound_host(needed, headroom):
    health = {"findings": [], "unchecked": [], "headroom": headroom}
    paths = {peer: {"outcome": "answered"} for peer, _daemon in needed}
    return host_results({"health": health}, {"paths": paths, "unchecked": []})


def sound_pool(workers):
    members = {
        "worker": [f"w{number:04}.example.org" for number in range(workers)],
        "submit": ["submit1", "submit2"],
        "central_manager": ["cm"],
    }
    results = {
        host: sound_host(needed_paths(host, members), ROOM if kind == "submit" else None)
        for kind, hosts in members.items()
        for host in hosts
    }
    return members, results


def troubled_report():
    """Of 5,000 workers, 212 are short of conntrack entries, 40 are cut off, and 7 are down."""
    members, results = sound_pool(5000)
    workers = members["worker"]
    for number, host in enumerate(workers[:212]):
        evidence = Evidence(0, conntrack=Gauge(8000 + number, 10000))
        found = [each.as_result() for each in diagnose(evidence)]
        results[host].diagnosis["health"]["findings"] = found
    for host in workers[300:340]:
        results["submit2"].probed["paths"][host] = DROPPED
    for host in workers[-7:]:
        results[host] = host_results({"unreachable": True, "msg": "Connection timed out"}, {})
    return build_report(members, results, 1_700_000_000)
