"""One fault is one finding, on the host that has it, however many others feel it."""

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import (
    Evidence,
    Negotiators,
    Stranded,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.report import (
    build_report,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.fleet.results import (
    no_result,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.bursts import (
    Burst,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render.groups import (
    at_fault,
    finding_groups,
)
from sample_fleet import DROPPED, dead_collector, give, refusing, registration, sound_pool

W0, W1, AT_W0 = "w0000.example.org", "w0001.example.org", "10.0.0.1"
DENIAL = (
    f"PERMISSION DENIED to condor@pool from host {AT_W0} for command 0 (UPDATE_STARTD_AD), access"
    " level ADVERTISE_STARTD: reason: no match"
)


@pytest.fixture
def pool():
    return sound_pool(3)


def causes(pool):
    """Each as its hosts, its id and its severity, with +id for each kind of echo."""
    return [
        f"{','.join(each.findings)} {each.example.id} {each.example.severity}"
        + "".join(f" +{echo.id}" for echo in each.echoes)
        for each in finding_groups(build_report(*pool, 0))
    ]


def collector_logged(signature, sample=""):
    return Evidence(9, bursts=[Burst(signature, AT_W0, "CollectorLog", 1, 0, 5, 5, sample)])


def test_a_dead_collector_fails_its_own_host_and_leaves_no_other_healthy():
    pool = dead_collector(40)
    report = build_report(*pool, 0)
    assert causes(pool) == ["cm daemon_down critical +collector_unreachable +path_broken"]
    assert at_fault(report, "warning") == ["cm"]
    assert report.counts["critical"] == 43
    assert [(each.host, each.id) for each in report.hosts[W0].affected_by] == [
        ("cm", "daemon_down")
    ]


def test_a_stopped_daemon_does_not_explain_dropped_packets(pool):
    give(pool[1], "cm", Evidence(0, absent={"collector1": "Dead"}))
    pool[1][W0]["paths"]["cm"] = DROPPED
    assert causes(pool) == ["cm daemon_down critical", f"{W0} path_broken critical"]


def test_a_server_that_nobody_reaches_is_at_fault(pool):
    for each in pool[1].values():
        if "submit1" in each["paths"]:
            each["paths"]["submit1"] = DROPPED
    assert causes(pool) == ["submit1 path_broken critical +path_broken"]


def test_a_dead_worker_explains_its_stranded_jobs(pool):
    pool[1][W0] = no_result("", is_unreachable=True) | {"addresses": [AT_W0]}
    for server in ("cm", "submit1", "submit2"):
        del pool[1][server]["paths"][W0]
    give(pool[1], "submit1", Evidence(0, stranded=[Stranded("w0", AT_W0, ["7.0", "7.1"])]))
    assert causes(pool) == [f"{W0} host_unreachable critical +jobs_stranded"]


def test_a_manager_that_only_ansible_cannot_reach_explains_nothing(pool):
    pool[1]["cm"] = no_result("", is_unreachable=True)
    pool[1][W0]["paths"]["cm"] = DROPPED
    assert causes(pool) == ["cm host_unreachable critical", f"{W0} path_broken critical"]


def test_the_host_that_denies_has_the_cause_until_the_caller_is_accepted(pool):
    give(pool[1], "cm", collector_logged("denied", DENIAL))
    assert causes(pool) == ["cm permission_denied info"]
    give(pool[1], W0, Evidence(0, registrations=[registration("DENIED")]))
    assert causes(pool) == ["cm permission_denied critical +permission_denied"]


def test_the_host_without_a_token_has_the_cause_unless_none_is_accepted(pool):
    give(pool[1], "cm", collector_logged("caller_unproven"))
    give(pool[1], W0, Evidence(0, registrations=[registration("UNPROVEN")]))
    assert causes(pool) == [f"{W0} authentication_failed critical +authentication_failed"]
    for host in pool[1].keys() - {"cm"}:
        give(pool[1], host, Evidence(0, registrations=[registration("UNPROVEN")]))
    assert causes(pool) == ["cm authentication_failed critical +authentication_failed"]


@pytest.mark.parametrize(("log", "severity"), [("Collector", "info"), ("Negotiator", "warning")])
def test_a_login_that_the_collector_accepts_ends_only_a_collectors_refusal(pool, log, severity):
    evidence = collector_logged("caller_unproven")
    evidence.bursts.append(Burst("caller_unproven", AT_W0, f"{log}Log", 1, 0, 5, 5, ""))
    give(pool[1], "cm", evidence)
    assert causes(pool) == [f"cm authentication_failed {severity}"]


def test_one_missing_negotiator_is_one_finding(pool):
    for host in ("cm", "submit1", "submit2"):
        give(pool[1], host, Evidence(0, negotiators=Negotiators([], [], [])))
    assert causes(pool) == ["cm negotiator_missing critical +negotiator_missing"]


@pytest.mark.parametrize(
    ("clock", "asked", "is_skewed"),
    [([-90, -89], [0, 2], True), ([90, 91], [0, 2], True), ([45, 46], [0, 2], False),
     ([200, 201], [0, 300], False)],
)  # fmt: skip
def test_a_clock_is_wrong_only_beyond_what_a_slow_run_explains(pool, clock, asked, is_skewed):
    pool[1][W1]["diagnosis"]["clock"], pool[1][W1]["asked"] = clock, asked
    assert causes(pool) == [f"{W1} clock_skewed warning"] * is_skewed


def test_a_wrong_clock_on_the_controller_is_no_fault_of_the_pool(pool):
    for each in pool[1].values():
        each["asked"] = [900, 900]
    assert causes(pool) == []


def test_a_host_in_another_pool_is_missing_unless_the_collector_is_still_filling(pool):
    pool[1][W0]["diagnosis"]["machine"] = "elsewhere"
    assert causes(pool) == [f"{W0} not_in_pool critical"]
    pool[1]["cm"]["diagnosis"]["roster"]["is_filling"] = True
    assert causes(pool) == []
    assert build_report(*pool, 0).status == "unknown"


def test_a_refused_host_of_the_pool_is_a_fault_that_explains_its_path_and_a_stranger_is_not(pool):
    give(pool[1], "cm", refusing("198.51.100.7"))
    assert causes(pool) == ["cm callers_refused info"]
    give(pool[1], "cm", refusing(AT_W0, is_recent=False))
    assert causes(pool) == ["cm callers_refused info"]
    give(pool[1], "cm", refusing(AT_W0, is_enforced=False))
    assert causes(pool) == ["cm member_refused warning", "cm callers_refused info"]
    give(pool[1], "cm", refusing(AT_W0))
    pool[1][W0]["paths"]["cm"] = DROPPED
    assert causes(pool) == ["cm member_refused critical +path_broken", "cm callers_refused info"]


def test_a_refused_host_that_was_not_asked_is_known_by_the_inventory(pool):
    give(pool[1], "cm", refusing("198.51.100.7"))
    entry = build_report(*pool, 0, {"198.51.100.7": W1}).hosts["cm"]
    assert (entry.status, entry.callers[0]["host"]) == ("warning", W1)


def test_a_worker_without_a_startd_is_missing_though_its_ad_is_still_listed(pool):
    del pool[1][W0]["diagnosis"]["ages"]["startd"]
    assert causes(pool) == [f"{W0} not_in_pool critical"]


def test_a_new_collector_need_not_list_a_negotiator_that_runs_on_another_host(pool):
    give(pool[1], "cm", Evidence(0, negotiators=Negotiators([], [], [], is_unconfigured=True)))
    pool[1]["cm"]["diagnosis"]["roster"]["is_filling"] = True
    assert causes(pool) == ["cm negotiator_missing critical"]
    pool[1]["submit2"]["diagnosis"]["ages"] = {"schedd": 900, "negotiator": 900}
    assert causes(pool) == []


def test_hosts_that_only_watch_are_a_warning_once_another_enforces(pool):
    def watch(*hosts):
        for host in hosts:
            deployed = pool[1][host]["diagnosis"]["deployed"]
            deployed["firewall"] = "observing"
            give(
                pool[1],
                host,
                Evidence(0, deployed=deployed, registrations=[registration("ACCEPTED")]),
            )

    watch(W0, W1)
    assert causes(pool) == [f"{W0},{W1} firewall_not_enforcing warning"]
    watch(*pool[1])
    assert build_report(*pool, 0).status == "healthy"


def test_a_stranger_that_called_only_a_central_manager_is_offered_the_collectors_alone(pool):
    give(pool[1], "cm", refusing("198.51.100.7", "198.51.100.8"))
    give(pool[1], "submit1", refusing("198.51.100.8"))
    assert [each["to_admit"] for each in build_report(*pool, 0).hosts["cm"].callers] == [
        'poolnet_monitor_networks: [..., "198.51.100.7"]',
        'poolnet_trusted_networks: [..., "198.51.100.8"]',
    ]
