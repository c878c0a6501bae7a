"""The schedd's journal, with its entries in the orders in which HTCondor 23 writes them."""

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history.queue import (
    Queue,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.watcher.jobs import Jobs

NOW = 9000
SUBMITTED = ['103 04.-1 Owner "alice"', "JobStatus 1"]
ADDRESS = 'StartdIpAddr "<192.0.2.7:9618?sock=startd_1_a>"'
URL = 'TransferInput "input,https://data.example.org/set"'
CUT_OFF = ["JobCurrentReconnectAttempt 1", "JobDisconnectedDate 150"]
BACK = ["JobCurrentReconnectAttempt undefined", "NumJobReconnects 1"]


def placed(start, machine="W7.example.org"):
    slot = f'RemoteHost "slot1_1@{machine}"'
    return [ADDRESS, slot, "MachineAttrCpus0 4", f"JobCurrentStartDate {start}", "JobStatus 2"]


def left(status, at):
    return ["104 4.1 RemoteHost", f"JobStatus {status}", f"EnteredCurrentStatus {at}"]


def vacated(code, reason=""):
    return [f'VacateReason "{reason}"', f"VacateReasonCode {code}", *left(1, 200)]


def journal(entries):
    return "".join(f"{e}\n" if e[0] == "1" else f"103 4.1 {e}\n" for e in entries).encode()


@pytest.fixture(params=["at once", "step by step"])
def read(request):
    def runs(*steps):
        queue, blocks = Queue(), [journal(each) for each in (SUBMITTED, *steps)]
        blocks = [b"".join(blocks)] if request.param == "at once" else blocks
        changed = [each for block in blocks for each in queue.read(block, NOW, is_live=True)]
        return list({each.start: each for each in changed}.values())

    return runs


def test_a_job_that_loses_its_worker_and_runs_again(read):
    ran = ["JobCurrentStartExecutingDate 320", "ActivationExecutionDuration 50"]
    lost, second = read(
        *(placed(100), CUT_OFF, vacated(1008, "The lease expired")),
        *(placed(300, "w8"), ran, left(4, 400), ["102 4.1"]),
    )
    assert lost[:8] == (
        "4.1",
        100,
        "w7.example.org",
        "192.0.2.7",
        200,
        "lost",
        "The lease expired",
        150,
    )
    assert (lost.owner, lost.cores) == ("alice", 4)
    assert (second.machine, second.outcome, second.cut_off) == ("w8", "finished", None)
    assert (second.executing, second.exited, second.end) == (320, 370, 400)


@pytest.mark.parametrize(
    ("ending", "outcome", "code"),
    [
        (vacated(1005), "evicted", 1005),
        (vacated(1006), "failed", 1006),
        (['RequeueReason "OnExitRemove"', *left(1, 200)], "retried", 0),
        (["HoldReasonCode 1", *left(5, 200), "VacateReasonCode 0"], "held", 1),
        (["VacateReasonCode 12", "HoldReasonCode 12", *left(5, 200)], "held", 12),
        (left(3, 200), "removed", 0),
        (left(1, 200), "unknown", 0),
    ],
)
def test_how_a_run_ends(read, ending, outcome, code):
    assert [(each.outcome, each.code) for each in read(placed(100), ending)] == [(outcome, code)]


def test_an_eviction_after_a_reconnection_is_no_loss(read):
    [only] = read(placed(100), CUT_OFF, BACK, ["JobDisconnectedDate undefined"], vacated(1005))
    assert (only.outcome, only.cut_off, bool(only.reconnected)) == ("evicted", 150, True)


@pytest.mark.parametrize("trying", [[], ["JobCurrentReconnectAttempt 1"]])
def test_a_restart_of_the_schedd_cuts_a_run_off_then_and_not_at_its_end(read, trying):
    again = ["ShadowBday 150", *trying], ["JobCurrentReconnectAttempt undefined"]
    [only] = read(["ShadowBday 100", *placed(100)], *again, ["NumJobReconnects 1", *left(4, 900)])
    assert (only.cut_off, only.earlier_cuts, only.outcome) == (150, (), "finished")


def test_the_shadow_of_a_later_run_cuts_nothing_off(read):
    runs = read(["ShadowBday 100", *placed(100)], vacated(1005), ["ShadowBday 300", *placed(300)])
    assert [each.cut_off for each in runs] == [None, None]


def test_a_run_that_starts_while_the_watcher_waits_for_its_probes_is_one_run():
    queue, begun = Queue(), journal([*SUBMITTED, "ShadowBday 100", *placed(100)])
    runs = queue.read(begun, 98.2, is_live=True)
    runs += queue.read(journal(left(4, 110)), 108.2, is_live=True)
    assert [(e.start, e.outcome, e.cut_off) for e in runs if e.end] == [(100, "finished", None)]


def test_an_exit_that_the_shadow_heard_of_late_has_its_true_time(read):
    late = ["ActivationExecutionDuration 90", 'ToE [ Who = "itself"; When = 130; HowCode = 0 ]']
    [only] = read(placed(100), ["JobCurrentStartExecutingDate 101"], late, left(4, 200))
    assert only.exited == 130


def test_a_parallel_job_is_one_run_on_all_its_workers(read):
    [only] = read([*placed(100, "w1"), 'RemoteHosts "slot1@w1,slot2@w1,slot1@w2"'])
    assert (only.places, only.cores) == (["w1", "192.0.2.7", "w2"], 12)


def test_a_reason_holds_no_secret_and_forges_no_other_job(read):
    reason = r'HoldReason "https://u:hunter2@x/?token=hunter2\n103 9.9 JobStatus 2"'
    [only] = read(placed(100), [reason, *left(5, 200)])
    assert (only.job, "hunter2" in only.reason) == ("4.1", False)


@pytest.mark.parametrize("value", ["-5", "1e400", "9" * 400, '"x"', "time()", "²"])
def test_no_value_that_an_owner_sets_stops_the_reading(read, value):
    names = ("JobDisconnectedDate", "EnteredCurrentStatus", "JobCurrentStartExecutingDate")
    [only] = read(placed(100), [*left(4, 200), *(f"{name} {value}" for name in names)])
    assert 100 <= only.end <= NOW


def test_nothing_is_missed_when_the_schedd_rewrites_its_journal(tmp_path):
    path, jobs = tmp_path / "job_queue.log", Jobs([], 0, 120)
    path.write_bytes(journal([*SUBMITTED, *placed(100)]) + b"103 4.1 JobSt")
    assert jobs.look(str(path), 130) == []
    with path.open("ab") as file:
        file.write(b"atus 2\n" + journal(CUT_OFF))
    [(_name, stranded)] = jobs.look(str(path), 160)
    assert (stranded.id, stranded.first, stranded.jobs) == ("jobs_stranded", 150, ["4.1"])
    with path.open("ab") as file:
        file.write(journal(vacated(1008)))
    (tmp_path / "new").write_bytes(journal([*SUBMITTED, *placed(210)]))
    (tmp_path / "new").replace(path)
    assert [each.id for _ in range(3) for _name, each in jobs.look(str(path), 220)] == ["jobs_lost"]
    assert [each.outcome for each in jobs.unsaved.values()] == ["lost", ""]


def test_a_job_that_was_cut_off_before_the_watcher_started_is_not_stranded_now(tmp_path):
    path = tmp_path / "job_queue.log"
    path.write_bytes(journal([*SUBMITTED, *placed(100), *CUT_OFF, *vacated(1008)]))
    assert Jobs([], 0, NOW).look(str(path), NOW) == []


def test_a_run_that_ended_while_nobody_watched_does_not_run_for_ever(tmp_path):
    [running] = Queue().read(journal([*SUBMITTED, *placed(100)]), 110, is_live=True)
    (path := tmp_path / "job_queue.log").write_bytes(b"107 2 CreationTimestamp 1\n")
    (jobs := Jobs([running], 110, NOW)).look(str(path), NOW)
    assert [(each.outcome, each.end) for each in jobs.unsaved.values()] == [("unknown", NOW)]


def test_downloads_that_take_far_longer_than_before_blame_their_server(tmp_path):
    path, jobs = tmp_path / "job_queue.log", Jobs([], 0, 50)

    def fetch(number, start, *more):
        cluster = [f"103 0{number}.-1 {each}" for each in (f'Owner "u{number}"', URL)]
        entries = [*cluster, *placed(start, f"w{number}"), f"TransferInStarted {start}", *more]
        with path.open("ab") as file:
            file.write(journal(entries).replace(b" 4.1", b" %d.1" % number))

    fetch(1, 100, "JobCurrentStartExecutingDate 104")
    fetch(2, 200)
    fetch(3, 202)
    assert jobs.look(str(path), 215) == []
    assert jobs.look(str(path), 225, ["192.0.2.7"]) == []
    [(server, found)] = jobs.look(str(path), 225)
    assert (server, found.first, found.jobs) == ("data.example.org", 200, ["2.1", "3.1"])


@pytest.mark.parametrize(
    ("owners", "told"), [(("a", "a"), []), (("a", "b"), ["transfers_failing"])]
)
def test_one_users_urls_blame_no_server(tmp_path, owners, told):
    hold = 'HoldReason "using protocol http. Details: Failed to connect to data.example.org"'
    lines = (
        journal([f'103 0{n}.-1 Owner "{owner}"', *placed(100, f"w{n}"), hold, *left(5, 200)])
        for n, owner in enumerate(owners)
    )
    path = tmp_path / "job_queue.log"
    path.write_bytes(b"".join(each.replace(b" 4.1", b" %d.1" % n) for n, each in enumerate(lines)))
    assert [each.id for _name, each in Jobs([], 0, 50).look(str(path), 210)] == told
