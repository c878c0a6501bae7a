"""pool_watch_needs and pool_health_accept, as people write them."""

import datetime

import pytest
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._errors import InputError
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._inventory.variables import Variables


def read(name, value):
    return getattr(Variables("node1", {name: value}), name)


@pytest.mark.parametrize(
    "given",
    [
        ["db.example.org:5432", "http://data.example.org/Set"],
        "DB.example.org:5432, HTTP://Data.example.org/Set\r\n",
        [
            {"Service": " db.example.org:5432", "proxy": None},
            {"service": "http://data.example.org/Set#top"},
        ],
    ],
)
def test_needs_are_the_same_however_they_are_written(given):
    services = "db.example.org:5432", "http://data.example.org/Set"
    assert read("pool_watch_needs", given) == [
        {"service": s, "proxy": "", "jobs": ""} for s in services
    ]


def test_a_proxy_may_be_a_url_and_an_expression_may_have_several_lines():
    given = {
        "service": "https://[2001:db8::1]/",
        "proxy": "http://squid:3128/",
        "jobs": "A &&\r\nB\n",
    }
    [need] = read("pool_watch_needs", [given])
    assert (need["proxy"], need["jobs"]) == ("squid:3128", "A && B")


def test_a_window_is_the_same_however_it_is_written():
    day = datetime.date(2027, 3, 14)
    forms = [
        {"hosts": ["w1", "w2"], "start": day, "end": day, "reason": "new switch"},
        {
            "Hosts": "w1, w2",
            "start": "14.03.2027 00:00",
            "end": "15 March 2027 0:00",
            "reason": " new switch\r\n",
        },
    ]
    first, second = read("pool_health_accept", forms)
    assert (first, first["end"] - first["start"]) == (second, pytest.approx(86400, abs=3600))


@pytest.mark.parametrize(
    ("name", "value", "says"),
    [
        ("pool_watch_needs", ["db.example.org"], "must be host:port"),
        ("pool_watch_needs", ["db:99999"], "must be host:port"),
        ("pool_watch_needs", ["ftp://data.example.org:21/"], "begins with http"),
        ("pool_watch_needs", ["http://ann:hunter2@data.example.org/"], "no password"),
        ("pool_watch_needs", ["http://data.example.org/?token=hunter2"], "no query"),
        ("pool_watch_needs", [{"service": "db:1", "proxy": "squid:3128"}], "must be a URL"),
        ("pool_watch_needs", [{"url": "db:1"}], "only service, proxy, jobs"),
        ("pool_watch_needs", [f"db:{n}" for n in range(1, 22)], "the limit is 20"),
        ("pool_health_accept", ["dns_slow"], "must be a mapping"),
        ("pool_health_accept", [{"id": "dns_slow"}], "needs a reason"),
        ("pool_health_accept", [{"id": "dns-slw", "reason": "x"}], "nearest is dns_slow"),
        ("pool_health_accept", [{"hosts": "w1", "reason": "x"}], "give hosts, start and end"),
        ("pool_health_accept", [{"id": "drift", "reason": "x", "end": "7d"}], "must have a date"),
        ("pool_health_accept", [{"id": "drift", "reason": "x", "end": 1050}], "must have a date"),
        (
            "pool_health_accept",
            [{"id": "drift", "reason": "x", "end": "3/4/2027"}],
            "day or the month",
        ),
    ],
)
def test_a_bad_entry_is_refused_with_the_host_and_the_variable(name, value, says):
    with pytest.raises(InputError, match=f"node1.*{name}.*{says}") as refusal:
        read(name, value)
    assert "hunter2" not in str(refusal.value)
