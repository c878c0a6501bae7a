"""What a run of probes is taken to show, and whom the watcher calls."""

import random

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import Address
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.tcp import (
    Connection,
    InUse,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.watcher import (
    episodes,
    probes,
    sockets,
    streams,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.watcher.targets import (
    Targets,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.half_open import Answer

HERE, PEER = Address("192.0.2.1", 40000), Address("192.0.2.7", 9618)
SOUND, SILENT = Answer("answered", 0.001), Answer("dropped")


@pytest.fixture
def watched(monkeypatch):
    def watch(
        answer, *, servers=(PEER,), used=lambda _now: True, seconds=600, in_vain=(), one_in=1
    ):
        """`answer` gives that to a probe at a time. Returns the episodes, and the probes sent."""
        kept, prober, sent = episodes.Episodes(), probes.Probes(one_in), []
        for each in servers:
            prober.add_server(each)
        for now in range(1000, 1000 + seconds, 2):

            def knock(addresses, _patience, now=now):
                sent.extend(addresses)
                return [answer(now - 1000) for _each in addresses]

            monkeypatch.setattr(probes, "knock", knock)
            prober.learn([PEER] if used(now - 1000) else [], in_vain, now)
            prober.run(now)
            kept.update("probes", prober.sightings(now), now)
        found = [(e.id, e.start - 1000, e.last and e.last - 1000) for e in kept.recent(0)]
        return found, len(sent)

    return watch


def during(start, end, answer):
    return lambda now: answer() if start <= now < end else SOUND


def lossy(share, seed):
    dice = random.Random(seed)
    return lambda: (
        Answer("answered", dice.choice((0.001, 1.02)), True) if dice.random() < share else SOUND
    )


def test_a_sound_path_costs_one_probe_in_two_seconds(watched):
    assert watched(lambda _now: SOUND) == ([], 300)


@pytest.mark.parametrize("answer", [SILENT, Answer("refused")])
def test_a_cut_of_15_s_is_a_cut_and_no_loss(watched, answer):
    assert watched(during(100, 115, lambda: answer))[0] == [("path_broken", 100, 114)]


def test_a_blip_is_nothing_and_a_long_cut_is_probed_no_harder_than_a_sound_path(watched):
    assert watched(during(100, 104, lambda: SILENT))[0] == []
    assert watched(during(100, 600, lambda: SILENT))[1] < 400


def test_a_link_that_flaps_is_lossy(watched):
    found, _sent = watched(lambda now: SILENT if 100 <= now < 200 and now % 10 < 3 else SOUND)
    assert found == [("path_lossy", 100, 190)]


@pytest.mark.parametrize("answer", [Answer("answered", 0.2), Answer("answered", 1.6, True)])
def test_a_delay_is_told_with_its_times_and_is_no_loss(watched, answer):
    slow = during(100, 160, lambda: answer)
    assert watched(slow)[0] == [("path_slow", 100, 158)]


def test_a_loss_of_5_percent_is_found_and_one_in_a_thousand_is_not(watched):
    def told(share, seed):
        return {each[0] for each in watched(during(20, 600, lossy(share, seed)))[0]}

    assert all(told(0.05, seed) == {"path_lossy"} for seed in range(20))
    assert not any(told(0.001, seed) for seed in range(20))


@pytest.mark.parametrize(("one_in", "least"), [(1, 97), (10, 97), (100, 80), (400, 55)])
def test_how_often_in_100_a_loss_of_5_percent_one_way_is_told_in_two_minutes(
    watched, one_in, least
):
    pool = {"servers": (PEER, PEER._replace(host="192.0.2.8")), "one_in": one_in, "seconds": 140}
    told = [watched(during(20, 140, lossy(0.05, seed)), **pool)[0] for seed in range(100)]
    assert sum(map(bool, told)) >= least


def test_an_address_that_never_answered_may_be_none_of_htcondors(watched):
    found, sent = watched(lambda _now: SILENT, used=lambda _now: False)
    assert (found, sent) == ([], 20)


def test_a_wrong_address_is_a_fault_for_as_long_as_each_negotiation_leads_to_it(watched):
    def is_called(now):
        return now % 120 == 0 and now <= 360

    found, _sent = watched(lambda _now: SILENT, servers=(), used=is_called, in_vain=[PEER])
    assert found == [("path_broken", 0, 538)]


def test_a_worker_may_leave_once_its_jobs_have_ended_and_is_then_forgotten(watched):
    gone = during(100, 9999, lambda: SILENT)
    found, sent = watched(gone, servers=(), used=lambda now: now < 90, seconds=3000)
    assert (found, sent < 100) == ([], True)
    assert watched(gone, servers=())[0] == [("path_broken", 100, None)]


def test_a_submit_node_probes_its_workers_at_a_bounded_rate(monkeypatch):
    rounds = []
    monkeypatch.setattr(probes, "knock", lambda a, _p: rounds.append(a) or [answer] * len(a))
    workers = [Address(f"10.0.{n // 250}.{n % 250}", 9618) for n in range(5000)]
    prober = probes.Probes(1)
    for now in range(0, 300, 2):
        answer = SOUND if now < 120 else SILENT
        prober.learn(workers, (), now)
        prober.run(now)
    assert {address for each in rounds[:50] for address in each} == set(workers)
    assert max(map(len, rounds)) <= 300


@pytest.mark.parametrize(
    ("far_end", "account", "workers", "is_called"),
    [
        (PEER, 100, (), True),
        (PEER, 1234, [PEER.host], True),
        (PEER, 1234, (), False),
        (PEER._replace(port=0), 100, (), False),
        (PEER._replace(port=22), 1234, [PEER.host], False),
        (PEER._replace(port=2049), 0, (), False),
    ],
    ids=["a daemon", "a shadow", "a user", "a stranger's call", "a user's ssh", "NFS"],
)
def test_only_a_peer_that_htcondor_calls_is_probed(
    monkeypatch, far_end, account, workers, is_called
):
    monkeypatch.setattr(sockets, "sockets_in_use", lambda: InUse([], {(far_end, account)}))
    seen = sockets.Sockets(()).look(Targets(accounts=frozenset({0, 100})), workers)
    assert bool(seen.peers) == is_called


@pytest.mark.parametrize(
    ("acked", "sent", "resent", "is_stuck", "told"),
    [
        (60_000, 80, 35, False, ["moves 30 kB/s, and sends 44% of its packets again"]),
        (60_000, 45, 0, False, []),
        (90_000_000, 70_000, 4000, False, []),
        (0, 1, 1, True, ["Nothing is acknowledged"]),
    ],
    ids=["limited", "slow by itself", "busy", "stalled"],
)
def test_what_a_connection_shows_in_each_two_seconds(acked, sent, resent, is_stuck, told):
    watch = streams.Streams(may_probe=False)
    for n in range(30):
        figures = {"bytes_acked": n * acked, "segments_sent": n * sent, "retries": n * is_stuck}
        watch.look([Connection(HERE, PEER, 1, retransmissions=n * resent, **figures)], 2 * n)
    summaries = [each.summary for _name, each in watch.sightings((), (), 58)]
    assert [words for words, summary in zip(told, summaries) if words in summary] == told
    assert (len(summaries), list(watch.sightings({PEER.host}, (), 58))) == (len(told), [])


@pytest.mark.parametrize(
    ("tries", "told"),
    [([5, 6, 6, 6], []), ([5, 5, 6, 6], []), ([5, 6, 6, 7], ["path_stalled"])],
    ids=["before the probe", "while the probe waited", "afterwards too"],
)
def test_a_try_that_a_cut_swallowed_is_no_stall_once_the_cut_is_over(tries, told):
    watch = streams.Streams(may_probe=True)
    for n, retries in enumerate(tries):
        watch.look([Connection(HERE, PEER, 1, retransmissions=retries, retries=retries)], 2 * n)
        seen = [each.id for _name, each in watch.sightings(() if n else {PEER.host}, (), 2 * n)]
    assert seen == told
