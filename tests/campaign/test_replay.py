"""Campaigns on real pools, from their recordings."""

import lzma
from datetime import datetime, timezone
from pathlib import Path

import msgspec
import pytest
from campaign import recording
from campaign.engine import explained_again
from campaign.judge.kinds import KIND_OF_FINDING, right_kinds
from campaign.judge.score import Score
from msgspec.structs import replace

FOLDER = Path(__file__).with_name("recordings")
MORE_IS_BETTER = ("in_place", "on_time", "right_kind", "others_in_place", "named", "says_network")
LESS_IS_BETTER = ("at_ordinary_events", "at_nothing", "another_cause", "unharmed", "false_stories")
# What the judge makes of each as it was told. A change here changes the meaning of every score.
SCORES = {
    "1-623ed0b": {"faults": 17, "hurt": 8, "in_place": 3, "suffered": 18, "false_stories": 13},
    "2701-623ed0b": {"faults": 60, "hurt": 25, "in_place": 12, "suffered": 64, "false_stories": 17},
    "2702-623ed0b": {"faults": 60, "hurt": 20, "in_place": 7, "suffered": 80, "false_stories": 19},
    "2703-623ed0b": {"faults": 60, "hurt": 22, "in_place": 5, "suffered": 93, "false_stories": 31},
    "2801-afdea62": {"faults": 40, "hurt": 16, "in_place": 14, "suffered": 63, "false_stories": 2},
    "2814-47bd834": {"faults": 30, "hurt": 13, "in_place": 11, "suffered": 41, "false_stories": 0},
    "2815-550ffcb": {"faults": 60, "hurt": 15, "in_place": 11, "suffered": 53, "false_stories": 2},
    "2816-f3da3e2": {"faults": 30, "hurt": 13, "in_place": 11, "suffered": 43, "false_stories": 0},
    "2817-3b5344d": {"faults": 30, "hurt": 12, "in_place": 11, "suffered": 37, "false_stories": 0},
}
# A record of 0.3.0 has no probes and no times of transfers, so either engine has to guess which
# jobs were delayed, and where one fault ends and the next begins. This one is worse at these.
GUESSED_OTHERWISE = {
    "2702-623ed0b": {"named": 23, "another_cause": 5},
    "2703-623ed0b": {"another_cause": 8},
}
# The judge does not know that a schedd holds up every transfer while it waits for its collector.
# The jobs that make the difference ended as that call timed out, and it gives them to other faults.
MISJUDGED = {"2815-550ffcb": 4, "2816-f3da3e2": 2, "2817-3b5344d": 5}


@pytest.fixture(scope="module", params=sorted(file.stem for file in FOLDER.iterdir()))
def name(request):
    return request.param


@pytest.fixture(scope="module")
def score(name):
    return Score(recording.load(FOLDER / f"{name}.xz"))


def entry(hosts, start, jobs, finding="host_unreachable", peers=()):
    return {
        "id": finding,
        "severity": "critical",
        "hosts": list(hosts),
        "peers": list(filter(None, peers)),
        "start": datetime.fromtimestamp(start, timezone.utc).isoformat(),
        "end": None,
        "jobs": [],
        "job_costs": [{"job": job.number, "submit": job.submit} for job in jobs],
    }


def figures_for(score, incidents):
    return Score(replace(score.recording, incidents=incidents, stories=[])).figures()


def test_the_judge_gives_the_same_score_again(name, score):
    assert score.figures().items() >= SCORES[name].items()


def test_this_trees_engine_is_no_worse(name, score):
    then = score.figures() | GUESSED_OTHERWISE.get(name, {})
    then["another_cause"] = MISJUDGED.get(name, then["another_cause"])
    now = Score(explained_again(score.recording)).figures()
    assert {
        each: (then[each], now[each]) for each in MORE_IS_BETTER if now[each] < then[each]
    } == {}
    assert {
        each: (then[each], now[each]) for each in LESS_IS_BETTER if now[each] > then[each]
    } == {}


def test_a_product_that_knew_the_truth_would_have_full_marks(score, monkeypatch):
    truth, incidents = score.truth, []
    for fault in truth.faults:
        kind = right_kinds(fault.act, truth.pool)[0]
        monkeypatch.setitem(KIND_OF_FINDING, kind, kind)
        jobs = {harm.job.id for harm in truth.harms if harm.is_proved and fault in harm.causes}
        incidents.append(entry(fault.act.hosts, fault.began, jobs, kind, [fault.act.peer]))
    found = figures_for(score, incidents)
    assert found["on_time"] == found["right_kind"] == found["hurt"] > 0
    assert found["others_in_place"] == found["others"]
    assert found["right_namings"] == found["namings"] >= found["named"] == found["suffered"] > 0
    assert found["at_nothing"] == found["at_ordinary_events"] == 0


def test_to_blame_every_host_all_the_time_earns_nothing(score):
    moments = range(int(score.recording.began), int(score.recording.ended), 20)
    hosts = [host.name for host in score.truth.pool.hosts]
    found = figures_for(score, [entry([host], at, ()) for host in hosts for at in moments])
    assert found["in_place"] == 0
    assert found["at_nothing"] > found["faults"]


def test_to_name_every_host_and_every_job_at_each_fault_earns_nothing(score):
    truth = score.truth
    hosts = [host.name for host in truth.pool.hosts]
    found = figures_for(score, [entry(hosts, fault.began, truth.jobs) for fault in truth.faults])
    assert found["in_place"] == 0
    assert found["right_namings"] < found["namings"] / 10


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"text", "is no recording"),
        (lzma.compress(msgspec.msgpack.encode({"format": 1})), "is no recording"),
        (lzma.compress(msgspec.msgpack.encode({"format": 2})), "has format 2"),
    ],
)
def test_another_file_is_refused_by_name(tmp_path, content, message):
    (file := tmp_path / "other.xz").write_bytes(content)
    with pytest.raises(recording.RecordingError, match=f"other.xz {message}"):
        recording.load(file)
