import base64
import json
import random
import zlib

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history import (
    ads,
    listing,
    records,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_history import T0, episode, history, told

NODE = history("w1")["node"]


def published(*episodes, is_sure=True):
    found = list(map(records.read_episode, episodes))
    text = ads.write_ad(NODE, found, [(T0, T0 + 9000)], T0 + 9000, is_sure=is_sure)
    return {name: json.loads(value) for name, value in (n.split(" = ") for n in text.splitlines())}


def listed(summary, unheard=5, lag=5):
    ad = listing.Ad("Machine", "w1", unheard, lag, "", summary, is_offline=False)
    return listing.machines_in([ad])["w1"]


def packed(value):
    return base64.b64encode(zlib.compress(json.dumps(value).encode())).decode()


def test_a_finding_can_be_asked_for_and_its_text_never_becomes_the_ads():
    text = '"\nSTART = $$(x) {{ 7 * 7 }}'
    ad = published(episode("port_taken", 5, None, summary=text), episode("dns_slow", 1, 2))
    assert (ad["PoolnetFindings"], ad["PoolnetIncidents"]) == ("port_taken", "dns_slow,port_taken")
    assert (ad["PoolnetStatus"], ad["PoolnetHealthy"]) == ("critical", False)
    assert "START" not in str(ad)
    assert listed(ad["PoolnetSummary"]).history["episodes"][0]["summary"] == text.replace("\n", " ")


def test_what_does_not_fit_counts_as_not_watched():
    noise = random.Random(1)
    many = [
        episode("dns_slow", n * 60, n * 60 + 5, summary=str(noise.random())) for n in range(150)
    ]
    summary = published(*many)["PoolnetSummary"]
    found = listed(summary).history
    assert len(summary) <= 2000
    assert found["watched"][0][0] == min(each["start"] for each in found["episodes"]) - 55


@pytest.mark.parametrize(
    ("summary", "unheard", "lag", "condition"),
    [
        (published()["PoolnetSummary"], 400, 60, "watched"),
        (published()["PoolnetSummary"], 700, 5, "quiet"),
        (published()["PoolnetSummary"], 5, 400, "watcher quiet"),
        (published(is_sure=False)["PoolnetSummary"], 5, 5, "watcher blind"),
        ("undefined", 5, 0, "no watcher"),
        ("undefined", 700, 0, "quiet"),
        ("not base 64", 5, 5, "unreadable"),
        (packed({"format": 2}), 5, 5, "unreadable"),
        (packed({"format": 1, "x": "a" * 10**7}), 5, 5, "unreadable"),
    ],
    ids=lambda each: str(each)[:12],
)
def test_only_a_current_summary_leaves_no_doubt(summary, unheard, lag, condition):
    found = listed(summary, unheard, lag)
    assert (found.condition, bool(found.doubt)) == (condition, condition != "watched")


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=5,
)
SOUND = episode(
    "path_broken", 1, 2, "at-cm", how="dropped", jobs=["1.0"], stops=[], echoes={}, subject=""
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from([*SOUND, *NODE, "watched", "node", "episodes", "drain"]), ANYTHING)
def test_no_value_in_a_strangers_summary_stops_the_report(name, value):
    odd = {name: value}
    summary = {
        "format": 1,
        "is_sure": True,
        "node": NODE | odd,
        "episodes": [SOUND | odd],
        "watched": [],
    }
    found = listed(packed(summary | odd))
    assert len(told({"w1": found.history, "cm": history("cm")}).incidents) <= 1
