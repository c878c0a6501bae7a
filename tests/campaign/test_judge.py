"""A small night that is told rightly, and then in each wrong way. Every figure has to move."""

from datetime import datetime, timezone

import pytest
from campaign.judge.score import Score
from campaign.judge.scorecard import details, scorecard
from campaign.plan import Act, Host, Plan, Pool
from campaign.recording import FORMAT, Caused, Load, Recording, Story

ZERO = 1_800_000_000
POOL = Pool(
    (
        Host("cm", "manager", 1, 2),
        Host("ap", "submit", 2, 2),
        Host("ap2", "submit", 3, 2),
        Host("web", "service", 4, 2),
        *(Host(f"w{number}", "worker", 5, number) for number in (2, 3, 4)),
        Host("w5", "worker", 6, 5, is_behind_ccb=True),
    )
)


def at(seconds):
    return datetime.fromtimestamp(ZERO + seconds, timezone.utc).isoformat()


def caused(what, scope, hosts, began, ended, job="", **more):
    return Caused(Act(what, scope, tuple(hosts.split()), **more), ZERO + began, ZERO + ended, job)


def log_of(cluster, worker, start, *events, notes="plain 20"):
    host = f"<{POOL.host(worker).address}:9618?noUDP>"
    lines = [
        (0, start - 1, f"Job submitted from host: <10.77.2.2:9618>\n    {notes}"),
        (40, start, f"Started transferring input files\n\tTransferring to host: {host}"),
        (1, start + 1, f"Job executing on host: {host}"),
        *events,
    ]
    return "".join(
        f"{code:03} ({cluster:03}.000.000) {at(when)[:19].replace('T', ' ')} {text}\n...\n"
        for code, when, text in lines
    )


def finished(when):
    return 5, when, "Job terminated."


def incident(hosts="w2", start=102, finding="host_unreachable", jobs=("1.0", "2.0"), **more):
    return {
        "id": finding,
        "severity": "critical",
        "hosts": hosts.split(),
        "peers": [],
        "start": at(start),
        "end": at(start + 60),
        "jobs": list(jobs),
        "job_costs": [{"job": job, "submit": "ap.pool.test"} for job in jobs],
    } | more


def story(job, worker, start, end, outcome, is_network=None, **more):
    attempt = {"worker": worker, "start": at(start), "end": at(end), "outcome": outcome}
    attempt |= {"disconnected": None, "incidents": []} | more
    return Story("ap", job, ZERO + 2000, {"is_network": is_network, "attempts": [attempt]})


CAUSED = [
    caused("drop", "worker", "w2", 100, 160),
    caused("drop", "worker", "w4", 400, 430),  # It is idle.
    caused("hold", "job", "ap", 610, 620, job="4.0"),
    caused("restart", "worker", "w3", 800, 820),
]
LOG = "".join(
    (
        log_of(1, "w2", 90, finished(165)),
        log_of(2, "w2", 95, (22, 110, "Job disconnected"), (24, 112, "Job reconnection failed")),
        log_of(3, "w3", 100, finished(122)),
        log_of(4, "w3", 600, (4, 610, "Job was evicted."), (12, 610, "Job was held.")),
        log_of(5, "w3", 790, (4, 801, "Job was evicted.")),
        log_of(6, "w3", 158, (12, 180, "Job was held.\n\tNo such file"), notes="lacks_output 20"),
    )
)
LOST = story("2.0", "w2", 95, 112, "lost", is_network=True)
HELD = story("4.0", "w3", 600, 610, "held", is_network=False)
IDLE = incident("w4", 401, jobs=())


def score(incidents=None, stories=(LOST, HELD), done=CAUSED, log=LOG):
    incidents = [incident(), IDLE] if incidents is None else incidents
    plan, load = Plan(1, 30, POOL, ()), Load(2, 1.5, 3, 0.1)
    return Score(
        Recording(
            *(FORMAT, plan, "abc", True, load, ZERO, ZERO + 1900, list(done)),
            *({"ap": log, "ap2": ""}, incidents, list(stories), {}),
        )
    )


def changes(**given):
    return {name: n for name, n in score(**given).figures().items() if n != RIGHT.get(name, 0)}


RIGHT = {"faults": 2, "incidents": 2, "jobs": 6, "stories": 2}
RIGHT |= dict.fromkeys(("hurt", "told", "as_one", "in_place", "on_time", "right_kind"), 1)
RIGHT |= dict.fromkeys(("others", "others_in_place", "by_network", "says_network"), 1)
RIGHT |= dict.fromkeys(("suffered", "named", "namings", "right_namings"), 2)
MISPLACED = {"in_place": 0, "on_time": 0, "right_kind": 0}
NO_JOBS = {"named": 0, "missed": 2, "namings": 0, "right_namings": 0}
UNTOLD = {"told": 0, "as_one": 0} | MISPLACED | NO_JOBS


def test_the_right_report_has_full_marks():
    assert changes() == {}
    assert "as one incident in the right place 1 of 1 100%" in " ".join(scorecard(score()).split())
    assert "median 2 s, worst 2 s" in scorecard(score())
    assert "drop on worker w2; jobs hurt: 2; right place, right kind, on time" in details(score())


@pytest.mark.parametrize(
    ("told", "expected"),
    [
        ([], UNTOLD | {"incidents": 1}),
        ([incident(severity="info")], UNTOLD | {"incidents": 1}),
        ([incident(), incident(start=140, jobs=())], MISPLACED | {"as_one": 0, "incidents": 3}),
        ([incident("ap", peers=["10.77.5.2"])], MISPLACED),
        ([incident("w2 w3")], MISPLACED),
        ([incident("10.77.5.0/24")], MISPLACED),
        ([incident("w2.pool.test")], {}),
        ([incident(start=111)], {"on_time": 0}),
        ([incident(start=89)], {"on_time": 0}),
        ([incident(start=0, jobs=())], UNTOLD | {"at_nothing": 1}),
        ([incident(finding="daemon_down")], {"right_kind": 0}),
        ([incident(finding="jobs_lost")], {"right_kind": 0}),
        ([incident(jobs=())], NO_JOBS),
        ([incident(job_costs=[])], {}),
        ([incident(jobs=("1.0", "2.0", "3.0"))], {"namings": 3, "unharmed": 1}),
        ([incident(jobs=("1.0", "2.0", "6.0"))], {"namings": 3, "unharmed": 1}),
        ([incident(jobs=("1.0", "2.0", "99.0"))], {"namings": 3, "unharmed": 1}),
        ([incident(jobs=("1.0", "2.0", "5.0"))], {"namings": 3, "another_cause": 1}),
        ([incident(), incident("w3", 801, jobs=())], {"incidents": 3, "at_ordinary_events": 1}),
        ([incident(), incident("w3", 801, severity="info")], {}),
        ([incident(), incident("w3", 102, jobs=())], {"incidents": 3, "at_nothing": 1}),
    ],
)
def test_each_way_to_tell_a_fault(told, expected):
    assert changes(incidents=[*told, IDLE]) == expected


def test_a_fault_that_hurt_no_job_is_counted_apart():
    assert changes(incidents=[incident()]) == {"incidents": 1, "others_in_place": 0}


def test_a_job_of_the_other_submit_node_is_another_job():
    costs = [{"job": job, "submit": "ap2"} for job in ("1.0", "2.0")]
    found = changes(incidents=[incident(job_costs=costs), IDLE])
    assert found == {"named": 0, "missed": 2, "right_namings": 0, "unharmed": 2}


def test_a_job_that_only_waited_counts_neither_way():
    told = [incident(), incident("w4", 401, jobs=("2.0",))]
    assert changes(incidents=told) == {"not_provable": 1}


def test_harm_where_nothing_was_done_is_shown_and_is_not_the_products_to_name():
    assert changes(log=LOG + log_of(7, "w3", 1200, finished(1260))) == {"jobs": 7, "unexplained": 1}


def test_a_job_that_never_ends_has_suffered():
    assert changes(log=LOG + log_of(7, "w2", 99)) == {"jobs": 7, "suffered": 3, "missed": 1}


def test_harm_that_either_of_two_faults_may_have_done_proves_neither():
    figures = score(done=[*CAUSED, caused("loss", "server", "ap", 90, 170)]).figures()
    assert (figures["hurt"], figures["suffered"], figures["named"]) == (0, 2, 2)


@pytest.mark.parametrize(
    ("fault", "worker", "notes", "hurts"),
    [
        (("server", "cm", ""), "w2", "plain 20", 0),
        (("server", "cm", ""), "w5", "plain 20", 1),
        (("server", "ap2", ""), "w2", "plain 20", 0),
        (("pair", "w2", "ap2"), "w2", "plain 20", 0),
        (("pair", "w2", "ap"), "w2", "plain 20", 1),
        (("service", "web", ""), "w2", "plain 20", 0),
        (("service", "web", ""), "w2", "fetches 20", 1),
    ],
)
def test_a_fault_hurts_only_the_jobs_that_need_its_place(fault, worker, notes, hurts):
    scope, host, peer = fault
    done = [caused("drop", scope, host, 100, 160, peer=peer)]
    log = log_of(1, worker, 90, finished(165), notes=notes)
    assert score([], (), done, log).figures()["hurt"] == hurts


@pytest.mark.parametrize(
    ("fault", "hosts", "peers", "is_in_place"),
    [
        (("rack", "w2 w3 w4", ""), "w2 w3 w4", "", 1),
        (("rack", "w2 w3 w4", ""), "10.77.5.0/24", "", 1),
        (("rack", "w2 w3 w4", ""), "w2", "", 0),
        (("rack", "w2 w3 w4", ""), "w3 w4", "", 0),
        (("rack", "w2 w3 w4", ""), "w2 w3 w4 w5", "", 0),
        (("pair", "w2", "ap"), "w2", "ap", 1),
        (("pair", "w2", "ap"), "w2 ap", "", 1),
        (("pair", "w2", "ap"), "w2", "cm", 0),
        (("pair", "w2", "ap"), "w2", "ap ap2 cm", 0),
        (("pair", "w2", "ap"), "ap", "w2 w3", 0),
        (("server", "ap", ""), "ap", "w2 w3", 1),
        (("server", "ap", ""), "w2", "ap", 0),
        (("service", "web", ""), "w2", "web.pool.test:80", 1),
        (("service", "web", ""), "w2", "web cm", 0),
    ],
)
def test_the_right_place(fault, hosts, peers, is_in_place):
    scope, place, peer = fault
    done = [caused("drop", scope, place, 100, 160, peer=peer)]
    log = log_of(1, "w2", 90, finished(165), notes="fetches 20")
    told = [incident(hosts, peers=peers.split())]
    assert score(told, (), done, log).figures()["in_place"] == is_in_place


@pytest.mark.parametrize(
    ("told", "statement"),
    [
        (story("2.0", "w2", 95, 112, "lost", is_network=False), "clears the network"),
        (story("4.0", "w3", 600, 610, "held", is_network=True), "blames the network"),
        (story("3.0", "w3", 100, 122, "finished", is_network=True), "blames the network"),
        (story("4.0", "w3", 600, 610, "removed"), "calls a run removed that was held"),
        (story("4.0", "w3", 600, 610, "evicted"), "calls a run evicted that was held"),
        (story("3.0", "w3", 100, 122, "running"), "calls a run running that was finished"),
        (story("3.0", "w4", 100, 122, "finished"), "puts a run on w4"),
        (story("3.0", "w3", 300, 322, "finished"), "a run that never was"),
        (story("3.0", "w3", 100, 122, "finished", disconnected=at(110)), "a lost connection"),
        (story("3.0", "w3", 100, 122, "finished", incidents=[{}]), "came to no harm"),
    ],
)
def test_each_false_statement(told, statement):
    judged = score(stories=[told])
    [[found]] = judged.false_stories.values()
    assert statement in found
    assert judged.figures()["false_stories"] == 1


def test_a_story_that_says_nothing_is_not_false_and_earns_nothing():
    silent = Story("ap", "2.0", ZERO + 2000, {"is_network": None, "attempts": []})
    assert changes(stories=[silent, HELD]) == {"empty_stories": 1, "says_network": 0}


def test_an_event_that_only_ends_a_wait_does_not_excuse_it():
    done = [CAUSED[0], caused("preempt", "job", "ap", 150.5, 151, job="1.0")]
    log = log_of(1, "w2", 90, (4, 150, "Job was evicted."))
    assert score([], (), done, log).figures()["hurt"] == 1
