import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render import past_text
from sample_history import T0, cut, episode, history, pool, told


def causes(histories):
    return [(each.cause.id, each.hosts) for each in told(histories).incidents]


def on_workers(count, *episodes):
    return {f"w{n}": list(episodes) for n in range(count)}


def cut_off(start, end, *hosts, finding_id="path_broken"):
    return {each: [cut(start, end, s, finding_id) for s in ("cm", "submit")] for each in hosts}


def timed_out(peer, **more):
    return episode("peer_unreachable", 100, 120, f"at-{peer}", how="dropped", **more)


RACK = [f"w{n}" for n in range(10, 20)]


def test_a_dead_collector_is_one_incident_however_many_felt_it():
    felt = episode("collector_unreachable", 110, 200, "at-cm", how="failed")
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
        (cut_off(100, 150, "w1"), [("host_unreachable", ["w1"])]),
        (cut_off(100, 150, *RACK), [("host_unreachable", RACK)]),
        ({each: [cut(100, 150, "cm")] for each in RACK}, [("path_broken", RACK)]),
        (on_workers(30, cut(100, 150, "cm")), [("path_broken", ["cm"])]),
        # It can neither make nor take a call.
        (
            on_workers(30, cut(100, 150, "submit"))
            | {"cm": [cut(100, 150, "submit")], "submit": [cut(99, 150, "cm")]},
            [("host_unreachable", ["submit"])],
        ),
        (
            {"submit": [cut(100, 150, each) for each in ("cm", "w1", "w11", "w21")]},
            [("host_unreachable", ["submit"])],
        ),
        # The sound paths of their rack speak for it.
        (
            cut_off(100, 150, "w1") | cut_off(102, 170, "w2"),
            [("host_unreachable", ["w1"]), ("host_unreachable", ["w2"])],
        ),
        # One that has been down for hours takes no blame for another.
        (
            {"submit": [cut(0, None, "w1"), cut(5000, 5050, "w2")]},
            [("path_broken", ["w1"]), ("path_broken", ["w2"])],
        ),
        ({"submit": [cut(100, 150, "elsewhere")]}, [("path_broken", ["elsewhere.example.org"])]),
        # A loss shows on each path by chance, and a limit on size when it is next used.
        (
            {f"w{n}": [cut(100 + n, 150 + n, "cm", "path_lossy")] for n in (1, 12, 23, 29)},
            [("path_lossy", ["cm"])],
        ),
        (
            {"w1": [cut(100, 150, "cm", "path_stalled"), cut(160, 190, "submit", "path_mtu")]},
            [("path_mtu", ["w1"])],
        ),
        (
            {"w1": [cut(100, 150, "submit")], "submit": [cut(110, 150, "w1", "path_stalled")]},
            [("path_broken", ["w1"])],
        ),
        (
            {
                "submit": [episode("path_broken", 100, 150, "at-w1", how="failed")],
                "w1": [episode("daemon_down", 95, 150, stops=["*"])],
            },
            [("daemon_down", ["w1"])],
        ),
        # A host answers packets though its daemons are down.
        (
            {"submit": [cut(100, 150, "w1")], "w1": [episode("daemon_down", 95, 150, stops=["*"])]},
            [("daemon_down", ["w1"]), ("path_broken", ["w1"])],
        ),
        (
            {
                "submit": [episode("jobs_lost", 117, 117, "at-w1", how="failed")],
                "w1": [episode("daemon_crashing", 100, 100, subject="startd")],
            },
            [("daemon_crashing", ["w1"])],
        ),
        ({"submit": [episode("jobs_lost", 9, 9, "at-w1", how="failed")]}, [("jobs_lost", ["w1"])]),
        (
            {"w1": [episode("disk_full", 100, 150), episode("daemon_crashing", 104, 104)]},
            [("disk_full", ["w1"])],
        ),
        # The master waits ever longer before it starts a daemon again.
        (
            {"w1": [episode("disk_full", 100, 150), episode("daemon_crashing", 124, 195)]},
            [("disk_full", ["w1"])],
        ),
        # Its name server is beyond the cut too.
        (
            {"w1": [*cut_off(100, 150, "w1")["w1"], episode("name_unresolved", 120, 175)]},
            [("host_unreachable", ["w1"])],
        ),
        (
            {"w1": [*cut_off(100, 150, "w1")["w1"], episode("dns_slow", 120, 900)]},
            [("host_unreachable", ["w1"]), ("dns_slow", ["w1"])],
        ),
        # A job can write such a line.
        ({"submit": [timed_out("cm", severity="info")]}, []),
    ],
)
def test_who_is_blamed(episodes, expected):
    assert causes(pool(30, **episodes)) == expected


@pytest.mark.parametrize(
    ("episodes", "expected"),
    [
        # It was away for less than an update interval, so only a third of them noticed.
        (
            {f"w{n}": [cut(100 + 3 * n, 200, "cm")] for n in range(0, 30, 3)},
            [("path_broken", ["cm"])],
        ),
        (
            {"submit": [cut(100, 150, "w1"), cut(300, 350, "w2")]},
            [("path_broken", ["w1"]), ("path_broken", ["w2"])],
        ),
        ({"submit": [timed_out("w1")]}, [("peer_unreachable", ["w1"])]),
        ({"submit": [timed_out("elsewhere")]}, [("peer_unreachable", ["submit"])]),
    ],
)
def test_who_is_blamed_where_nobody_probes(episodes, expected):
    assert causes(pool(30, probing=False, **episodes)) == expected


def test_a_subnet_is_named_with_its_workers():
    [incident] = told(pool(30, **cut_off(100, 150, *RACK))).incidents
    assert "between 10 workers of 10.0.8.0/24 and cm, submit failed" in incident.cause.summary


def spans(histories):
    incidents = told(histories).incidents
    return [(each.hosts, each.start - T0, each.end and each.end - T0) for each in incidents]


def test_a_subnet_is_not_blamed_while_its_own_hosts_have_sound_paths():
    histories = pool(12, **cut_off(101, 150, "w10"), w11=[cut(100, 150, "cm")])
    assert causes(histories) == [("path_broken", ["w11"]), ("host_unreachable", ["w10"])]


def test_one_path_that_outlasts_many_does_not_join_two_faults_of_a_server():
    def lossy(start, end):
        return cut(start, end, "cm", "path_lossy")

    episodes = {f"w{n}": [lossy(100, 150), lossy(240, 280)] for n in range(0, 30, 4)}
    found = causes(pool(30, **episodes, w1=[lossy(120, 220)]))
    assert found.count(("path_lossy", ["cm"])) == 2


def test_each_host_keeps_its_own_times():
    both = cut_off(100, 7300, "w1") | cut_off(340, 380, "w2")
    assert spans(pool(30, **both)) == [(["w1"], 100, 7300), (["w2"], 340, 380)]


def test_a_worker_that_fails_during_a_servers_outage_outlasts_it():
    episodes = on_workers(30, cut(100, 160, "cm"))
    episodes["w0"] = [cut(100, 900, "cm"), cut(130, 900, "submit")]
    assert spans(pool(30, **episodes)) == [(["cm"], 100, 160), (["w0"], 130, 900)]


def test_what_was_mended_explains_nothing_later():
    rebooted = episode("host_rebooted", 270, 330, stops=["*", "packets"])
    episodes = {"w1": [*cut_off(100, 150, "w1")["w1"], rebooted], "submit": [cut(272, 330, "w1")]}
    assert causes(pool(**episodes)) == [("host_unreachable", ["w1"]), ("host_rebooted", ["w1"])]


def test_an_orderly_stop_is_planned_unless_the_host_stays_down():
    def stopped_until(end):
        stop = episode("planned_stop", 100, min(end, 700), stops=["*"], severity="info")
        refused = episode("path_broken", 101, end, "at-cm", how="failed")
        own = [stop, episode("daemon_down", 101, end, stops=["*"])]
        incidents = told(pool(cm=own, **on_workers(4, refused))).incidents
        return [(each.cause.id, each.cause.severity) for each in incidents]

    assert stopped_until(160) == [("planned_stop", "info")]
    assert stopped_until(4000) == [("planned_stop", "info"), ("daemon_down", "critical")]


def test_a_run_of_ours_is_told_only_if_it_was_felt_and_hides_nothing_that_outlasts_it():
    change = episode("planned_change", 70, 130, stops=["*", "packets"], severity="info")
    assert causes(pool(w1=[change])) == []
    assert causes(pool(w1=[change], submit=[cut(99, 110, "w1")])) == [("planned_change", ["w1"])]
    assert causes(pool(w1=[change], submit=[cut(99, 999, "w1")])) == [("path_broken", ["w1"])]


def test_an_incident_has_the_lines_of_both_ends():
    quoted = timed_out("w1", severity="info", lines=["SchedLog: timed out"])
    measured = cut(100, 150, "submit", lines=["Nothing answers"])
    [incident] = told(pool(submit=[quoted], w1=[measured])).incidents
    assert incident.lines == {"w1": ["Nothing answers"], "submit": ["SchedLog: timed out"]}


def test_a_host_that_is_missed_only_at_its_other_address_advertises_the_wrong_one():
    histories = pool(submit=[episode("path_broken", 100, 150, "10.9.9.9", how="dropped")])
    histories["w1"]["node"]["addresses"].append("10.9.9.9")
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


@pytest.mark.parametrize(
    ("second", "until", "more"),
    [
        (200, 300, []),
        (200, 2000, ["collector_unreachable"]),
        (1500, 1600, ["collector_unreachable"]),
    ],
    ids=["in a row", "it outlasts both", "far apart"],
)
def test_two_faults_in_a_row_explain_what_went_on_from_one_into_the_other(second, until, more):
    histories = pool(30, **on_workers(30, cut(second, second + 60, "cm")))
    histories["cm"]["episodes"].append(episode("daemon_down", 100, 120, stops=["*"]))
    failed = episode("collector_unreachable", 110, until, "at-cm", how="dropped")
    histories["w1"]["episodes"].append(failed)
    assert [each for each, _hosts in causes(histories)] == ["daemon_down", *more, "path_broken"]


def test_one_host_that_cannot_log_in_is_at_fault_and_when_most_cannot_the_collector_is():
    failed = episode("authentication_failed", 100, 150, "at-cm", how="failed")
    incoming = episode("authentication_failed", 101, 150, "at-w0", how="incoming")
    assert causes(pool(cm=[incoming], w0=[failed])) == [("authentication_failed", ["w0"])]
    assert causes(pool(cm=[incoming], submit=[failed], **on_workers(4, failed))) == [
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
