"""Made-up results of a pool of any size, for the tests of the report."""

from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import Address
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.layout import NamedCollector
from ansible_collections.poolnet.htcondor.plugins.module_utils._members import needed_paths
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import (
    Evidence,
    Gauge,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.report import (
    build_report,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.results import (
    no_result,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.for_the_pool import (
    diagnosis_of,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.health import (
    as_result,
    check,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.pool import (
    registration as asked,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.prober import Result, Target
from fake_pool.answers import sound_diagnosis

CM = "192.0.2.10"
DROPPED = {"outcome": "dropped", "address": "192.0.2.7:9618", "meaning": "The port never replied."}
ROOM = {"running_jobs": 300, "more_jobs": 900, "limited_by": "ports", "max_jobs_running": 10000}


def check_health(request):
    return as_result(check(request))


def logs_request(folder, since=None):
    """What the health module is asked, to judge a folder of logs."""
    unset = dict.fromkeys(("condor_config", "nat_idle_timeout", "until", "job"))
    return unset | {"log_dir": str(folder), "since": since, "fail_on": "never"}


def registration(verdict, outcome="answered", daemon="startd", collector=CM, **more):
    """Of a daemon with one of its collectors."""
    probe = (
        None
        if verdict == "UNRESOLVED"
        else Result(Target(Address(collector, 9618), ""), outcome, 0)
    )
    named = NamedCollector(collector, 9618, "")
    more.setdefault("is_listed", verdict == "ACCEPTED")
    return asked.Registration(
        asked.Reporter(daemon, "", 900), named, "a file", asked.Verdict[verdict], probe, **more
    )


def sound_pool(workers):
    members = {
        "worker": [f"w{number:04}.example.org" for number in range(workers)],
        "submit": ["submit1", "submit2"],
        "central_manager": ["cm"],
    }
    names = [host for hosts in members.values() for host in hosts]
    results = {}
    for number, host in enumerate(names):
        address = CM if host == "cm" else f"10.0.{number // 250}.{number % 250 + 1}"
        own = sound_diagnosis(host, address, names if host == "cm" else None) | {"clock": [0, 0]}
        own["headroom"] = ROOM if host in members["submit"] else None
        paths = {peer: {"outcome": "answered"} for peer in needed_paths(host, members)}
        results[host] = no_result("") | {"diagnosis": own, "asked": [0, 0], "paths": paths}
    return members, results


def give(results, host, evidence):
    """The host has what the real rules make of this evidence."""
    found = diagnosis_of(evidence)
    results[host]["diagnosis"] |= {k: found[k] for k in ("findings", "is_welcome", "callers")}


def refusing(*addresses, is_recent=True, is_enforced=True):
    call = {"port": 9618, "protocol": "tcp", "calls": 1200, "seconds_ago": 5}
    call |= {"is_recent": is_recent, "can_be_trusted": True}
    listed = [call | {"address": each} for each in addresses]
    more = {"count": len(listed), "is_full": False, "is_enforced": is_enforced}
    return Evidence(0, callers={"listed": listed} | more)


def troubled_report():
    """Of 5,000 workers, 212 are short of conntrack entries, 40 are cut off, and 7 are down."""
    members, results = sound_pool(5000)
    workers = members["worker"]
    for number, host in enumerate(workers[:212]):
        give(results, host, Evidence(0, conntrack=Gauge(8000 + number, 10000)))
    for host in workers[300:340]:
        results["submit2"]["paths"][host] = DROPPED
    for host in workers[-7:]:
        results[host] = no_result("Connection timed out", is_unreachable=True)
    return build_report(members, results, 1_700_000_000)


def dead_collector(workers):
    members, results = sound_pool(workers)
    give(results, "cm", Evidence(0, absent={"collector": "Dead"}))
    results["cm"]["diagnosis"]["roster"] = None
    for host in results.keys() - {"cm"}:
        give(results, host, Evidence(0, registrations=[registration("UNREACHABLE", "closed")]))
        results[host]["paths"]["cm"] = DROPPED | {"outcome": "closed"}
    return members, results
