"""Whose fault a need is, what it cost, and what is accepted."""

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.accepted import Accepted
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history import (
    past,
    times,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.records import (
    Attempt,
)
from sample_history import T0, cut, episode, pool, told

SQUID = "squid.example.org:3128"


def needing(numbers, **more):
    def unmet(number):
        return episode(
            "need_unmet", 100 + number % 25, 200, SQUID, how="failed", severity="warning"
        )

    episodes = {
        f"w{n}": [unmet(n), episode("worker_closed", 100, 230, severity="info")] for n in numbers
    }
    histories = pool(40, **episodes | more)
    for number in range(40):
        histories[f"w{number}"]["node"]["needs"] = [SQUID]
    return histories


@pytest.mark.parametrize(
    ("numbers", "place", "count"),
    [([3], "w3", 1), (range(10, 20), "10.0.8.0/24", 10), (range(40), SQUID, 1)],
)
def test_a_worker_a_rack_and_the_service_are_told_apart(numbers, place, count):
    [incident] = told(needing(numbers)).incidents
    assert (incident.cause.id, incident.place, len(incident.hosts)) == ("need_unmet", place, count)
    assert [each.id for each in incident.explained] == ["worker_closed"]


def test_a_cut_explains_a_need():
    histories = needing([3])
    histories["w3"]["episodes"] += [cut(100, 200, "cm"), cut(100, 200, "submit")]
    assert [each.cause.id for each in told(histories).incidents] == ["host_unreachable"]


def test_a_worker_that_is_cut_off_before_its_next_check_has_no_need_of_its_own_unmet():
    unmet = episode("need_unmet", 105, 300, SQUID, how="failed", severity="warning")
    histories = needing(range(40), w3=[unmet, cut(235, 295, "cm"), cut(235, 295, "submit")])
    assert [each.place for each in told(histories).incidents] == [SQUID, "w3"]


def test_only_the_jobs_that_the_watcher_named_count_as_eaten():
    hole = episode("black_hole", 104, 199, "w3.example.org", subject="unlisted", jobs=["1.0"])
    runs = [
        Attempt(job, T0 + 150, "w3.example.org", "", T0 + 152, "finished", owner="ann", exit_code=1)
        for job in ("1.0", "2.0")
    ]
    [incident] = told(needing([3], submit=[hole]), runs).incidents
    assert (incident.cause.id, [(c.job, c.effect) for c in incident.costs]) == (
        "need_unmet",
        [("1.0", "failed")],
    )


def test_a_slow_download_counts_only_if_it_was_from_that_server():
    runs = [
        Attempt(
            job,
            T0 + 120,
            "w3.example.org",
            "",
            T0 + 300,
            "finished",
            owner="ann",
            executing=T0 + 205,
            server=server,
        )
        for job, server in (("1.0", "squid.example.org"), ("2.0", "other.example.org"))
    ]
    assert told(needing(range(40)), runs).incidents[0].jobs == ["1.0"]


def entry(hosts, start=None, end=None, finding=""):
    return {
        "id": finding,
        "hosts": hosts,
        "reason": "planned",
        "start": start and T0 + start,
        "end": end and T0 + end,
    }


@pytest.mark.parametrize(
    ("given", "numbers", "severity"),
    [
        (entry(["w3"], 50, 300), [3], "info"),
        (entry(["w?"], finding="need_unmet"), [3], "info"),
        (entry(["w3"], 50, 150), [3], "critical"),
        (entry(["w30"], 50, 300), [3], "critical"),
        (entry([], finding="dns_slow"), [3], "critical"),
        (entry(["w10"], 50, 300), range(10, 20), "critical"),
        (entry(["w0"], 50, 300), range(40), "critical"),
    ],
)
def test_an_entry_has_to_cover_all_of_an_incident(given, numbers, severity):
    period = times.Period(T0, T0 + 10_000)
    [incident] = past.Chronicle(period, needing(numbers), None, Accepted([given])).incidents
    assert incident.cause.severity == severity


def test_one_workers_window_on_record_does_not_hide_the_services_fault():
    histories = needing(range(40))
    histories["w0"]["episodes"][0]["accepted"] = "planned"
    assert told(histories).incidents[0].cause.severity == "critical"


def test_entries_that_do_nothing_are_mentioned():
    accepted = Accepted(
        [
            entry(["w1"], 1, 2),
            entry(["gone"], 1, 900),
            entry([], finding="drift"),
            entry(["w1"], 1, 900),
        ]
    )
    remarks = list(accepted.remarks(["w1.example.org"], T0 + 100))
    assert [each.partition(") ")[2][:16] for each in remarks] == [
        "expired at 2023-",
        "matches no host ",
        "matches no findi",
    ]


def test_starters_that_fail_again_with_each_negotiation_cycle_are_one_incident():
    bursts = [episode("starters_failing", start, start + 10) for start in (100, 160, 900)]
    assert [each.end - T0 for each in told(pool(w1=bursts)).incidents] == [170, 910]


def test_two_outages_of_a_service_stay_two_though_one_worker_lacks_it_throughout():
    histories = needing(range(40))
    histories["w0"]["episodes"][0]["end"] = T0 + 400
    for number in range(1, 40):
        histories[f"w{number}"]["episodes"] += [
            episode("need_unmet", 300, 350, SQUID, how="failed")
        ]
    of_the_service = [each for each in told(histories).incidents if each.hosts == [SQUID]]
    assert [each.end - T0 for each in of_the_service] == [200, 350]


def test_a_need_that_fails_twice_explains_its_black_hole_and_a_run_of_ours_does_not():
    hole = episode("black_hole", 104, 290, "w3.example.org", subject="unlisted")
    histories = needing([3], submit=[hole])
    histories["w3"]["episodes"][0]["end"] = T0 + 130
    histories["w3"]["episodes"] += [
        episode("need_unmet", 145, 170, SQUID, how="failed"),
        episode("planned_change", 105, 260, severity="info"),
    ]
    found = [(each.cause.id, each.end - T0) for each in told(histories).incidents]
    assert found == [("need_unmet", 170), ("black_hole", 290)]
    hole["end"] = T0 + 200
    assert [each.cause.id for each in told(histories).incidents] == ["need_unmet"]


def test_a_service_that_is_down_explains_the_transfers_that_fail_on_it():
    failing = episode("transfers_failing", 110, 260, "squid.example.org", subject="unlisted")
    assert [e.cause.id for e in told(needing(range(40), submit=[failing])).incidents] == [
        "need_unmet"
    ]
