import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.records import (
    Attempt,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render import past_text
from sample_history import T0, cut, episode, history, pool, told


def causes(histories):
    return [(each.cause.id, each.hosts) for each in told(histories).incidents]


def on_workers(count, *episodes):
    return {f"w{n}": list(episodes) for n in range(count)}


def timed_out(peer, **more):
    return episode("peer_unreachable", 100, 120, f"at-{peer}", how="dropped", **more)


def test_a_dead_collector_is_one_incident_however_many_felt_it():
    felt = episode("collector_unreachable", 110, 400, "at-cm", how="failed")
    down = episode("daemon_down", 100, 150, stops=["collector"])
    [incident] = told(pool(500, cm=[down], **on_workers(500, felt))).incidents
    assert (incident.hosts, incident.times, len(incident.felt_by)) == (
        ["cm"],
        [(T0 + 100, T0 + 150)],
        500,
    )


@pytest.mark.parametrize(
    ("episodes", "expected"),
    [
        ({"submit": [cut(100, 150, "w1")]}, [("path_broken", ["w1"])]),
        ({"w1": [cut(100, 150, "cm")]}, [("path_broken", ["w1"])]),
        (
            {"cm": [cut(100, 150, "submit")], "submit": [cut(99, 150, "cm")]},
            [("host_unreachable", ["submit"])],
        ),
        (
            on_workers(4, episode("collector_unreachable", 100, 150, "at-cm", how="failed")),
            [("path_broken", ["cm"])],
        ),
        (
            {
                "submit": [episode("path_broken", 100, 150, "at-w1", how="failed")],
                "w1": [episode("daemon_down", 95, 150, stops=["*"])],
            },
            [("daemon_down", ["w1"])],
        ),
        (
            {
                "submit": [episode("jobs_lost", 117, 117, "at-w1")],
                "w1": [episode("daemon_crashing", 100, 100, subject="startd")],
            },
            [("daemon_crashing", ["w1"])],
        ),
        (
            {
                "submit": [cut(100, 150, "w1")],
                "w1": [episode("collector_unreachable", 98, 170, "at-cm", how="dropped")],
            },
            [("host_unreachable", ["w1"])],
        ),
        (
            {"submit": [cut(100, 150, "w1")], "w1": [cut(105, 150, "cm")]},
            [("host_unreachable", ["w1"])],
        ),
        (
            {"cm": [cut(100, 150, "submit")], "w1": [cut(99, 150, "submit")]},
            [("path_broken", ["submit"])],
        ),
        (on_workers(6, cut(100, 150, "cm")), [("path_broken", ["cm"])]),
        # A rack, and not the servers that are in each of its paths.
        (
            on_workers(3, cut(100, 150, "cm"), cut(100, 150, "submit")),
            [("host_unreachable", ["w0", "w1", "w2"])],
        ),
        # One that has been down for hours takes no blame for another.
        (
            {"submit": [cut(0, None, "w1"), cut(5000, 5050, "w2")]},
            [("path_broken", ["w1"]), ("path_broken", ["w2"])],
        ),
        ({"submit": [cut(100, 150, "elsewhere")]}, [("path_broken", ["at-elsewhere"])]),
        # It was over before the watcher's own call, and HTCondor's had timed out.
        ({"submit": [timed_out("w1")]}, [("path_broken", ["w1"])]),
        ({"submit": [timed_out("elsewhere")]}, [("peer_unreachable", ["submit"])]),
        (
            {"submit": [timed_out("w1")], "w1": [episode("daemon_silent", 95, 150, stops=["*"])]},
            [("daemon_silent", ["w1"])],
        ),
    ],
)
def test_who_is_blamed_for_a_broken_path(episodes, expected):
    assert causes(pool(8, **episodes)) == expected


def test_a_time_out_is_no_more_severe_for_being_put_down_to_its_peer():
    [incident] = told(pool(submit=[timed_out("w1", severity="warning")])).incidents
    assert (incident.hosts, incident.cause.severity) == (["w1"], "warning")


def test_a_host_that_is_missed_only_at_its_other_address_advertises_the_wrong_one():
    histories = pool(submit=[cut(100, 150, "side")])
    histories["w1"]["node"]["addresses"].append("at-side")
    assert causes(histories) == [("address_unusable", ["w1"])]


def test_only_a_worker_and_a_submit_node_with_different_ip_versions_clash():
    histories = pool()
    for host, version in {"submit": 4, "w0": 4, "w1": 6}.items():
        histories[host]["node"]["one_ip_version"] = [(version, T0 + 10 * version, None)]
    [incident] = told(histories).incidents
    assert (incident.cause.id, incident.hosts, incident.times) == (
        "path_broken",
        ["w1"],
        [(T0 + 60, None)],
    )


def test_a_fault_that_begins_long_after_another_has_ended_is_not_its_echo():
    down = episode("daemon_down", 100, 150, stops=["*"])
    later = episode("collector_unreachable", 900, 990, "at-cm", how="failed")
    assert causes(pool(cm=[down], w1=[later])) == [
        ("daemon_down", ["cm"]),
        ("collector_unreachable", ["w1"]),
    ]


def test_one_host_that_cannot_log_in_is_at_fault_and_when_most_cannot_the_collector_is():
    failed = episode("authentication_failed", 100, 150, "at-cm", how="failed")
    incoming = episode("authentication_failed", 101, 150, "at-w0", how="incoming")
    assert causes(pool(cm=[incoming], w0=[failed])) == [("authentication_failed", ["w0"])]
    assert causes(pool(cm=[incoming], **on_workers(4, failed))) == [
        ("authentication_failed", ["cm"])
    ]


def bursts(*starts):
    return pool(cm=[episode("endpoint_busy", each, each + 20) for each in starts])


def test_a_fault_that_repeats_is_told_once_with_what_has_its_period():
    histories = bursts(100, 402, 699, 1300, 1601, 1900)
    histories["w1"] = history("w1", timers=[("UPDATE_INTERVAL", 300), ("a cron job", 600)])
    past = told(histories)
    [incident] = past.incidents
    assert (len(incident.times), round(incident.period)) == (6, 300)
    assert incident.same_period == ["UPDATE_INTERVAL on w1"]
    assert "It came 6 times, every 5 min." in past_text.render_past(past)


def test_faults_at_odd_times_have_no_period():
    assert [each.period for each in told(bursts(100, 400, 1170, 1330)).incidents] == [None] * 4


def test_a_time_when_nobody_watched_is_never_calm():
    histories = {"w0": history("w0", watched=[(0, 3000), (3002, 5000), (6000, 9000)]), "w1": None}
    past = told(histories)
    assert past.unwatched == {"w0": [(T0 + 5000, T0 + 6000), (T0 + 9000, T0 + 10_000)]}
    assert "Not watched: w0, from" in past_text.render_past(past)
    assert "record was read from w1" in past_text.render_past(past)


def attempt(job, start, end, outcome, worker="w1", cut_off=None, reconnected=None):
    end, cut_off, reconnected = (each and T0 + each for each in (end, cut_off, reconnected))
    return Attempt(
        job, T0 + start, f"{worker}.example.org", "", end, outcome, "", cut_off, reconnected
    )


ATTEMPTS = [
    attempt("1.0", 400, 1090, "lost", cut_off=1010),
    attempt("1.0", 1200, 1500, "finished", "w2"),
    attempt("2.0", 900, None, "", cut_off=1010, reconnected=1110),
    attempt("3.0", 990, 1105, "finished"),
    attempt("4.0", 900, 995, "finished"),
    attempt("5.0", 990, 1105, "finished", "w2"),
    attempt("6.0", 10, 1050, "evicted", "w2"),
    attempt("6.0", 1100, None, "", "w3"),
    attempt("7.0", 3000, 4000, "lost", "w3", cut_off=3500),
    attempt("8.0", 3000, 4000, "unknown", "w3"),
]
CUT_OFF = pool(submit=[cut(1000, 1100, "w1")])


def test_an_incident_costs_only_the_jobs_that_it_touched():
    [incident] = told(CUT_OFF, ATTEMPTS).incidents
    costs = [(each.job, each.effect, each.lost_seconds) for each in incident.costs]
    assert costs == [("1.0", "reran", 690), ("2.0", "disconnected", 0), ("3.0", "delayed", 0)]


@pytest.mark.parametrize(
    ("job", "starts", "is_network", "says"),
    [
        ("1.0", 2, True, "path_broken on w1"),
        ("2.0", 1, False, "It did not start again."),
        ("6.0", 2, False, "The network was not the cause."),
        ("6.0", 3, None, "Not on record, so the cause is not known: 1 run."),
        ("7.0", 1, True, "for no cause on record"),
        ("8.0", 1, None, "logged no end"),
        ("9.0", None, None, "No job 9.0 is on record."),
    ],
)
def test_why_a_job_started_again(job, starts, is_network, says):
    [story] = told(CUT_OFF, ATTEMPTS, job, starts).stories
    assert (story.is_network, says in story.answer) == (is_network, True), story.answer


def test_a_job_that_lives_through_several_incidents_is_in_each():
    histories = pool(submit=[cut(1000, 1100, "w1"), cut(5000, 5100, "w1")])
    last_cut = attempt("1.0", 900, 5090, "lost", cut_off=5010)
    past = told(histories, [last_cut._replace(earlier_cuts=((T0 + 1010, T0 + 1110),))], "1.0", 1)
    assert [[c.effect for c in each.costs] for each in past.incidents] == [
        ["disconnected"],
        ["reran"],
    ]
    assert past.stories[0].runs[0].ended_by is past.incidents[1]


def test_an_incident_that_a_job_survived_is_not_blamed_for_its_eviction():
    evicted = attempt("1.0", 900, 7000, "evicted", cut_off=1010, reconnected=1110)
    [story] = told(CUT_OFF, [evicted], "1.0", 1).stories
    assert (story.is_network, len(story.runs[0].incidents)) == (False, 1)
