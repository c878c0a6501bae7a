import itertools
import subprocess

import pytest
from campaign import seeds
from campaign.draw.schedule import clash, draw_plan
from campaign.draw.work import draw_jobs
from campaign.judge.kinds import right_kinds
from campaign.live.faults import rules
from campaign.plan import ORDINARY

PLANS = [draw_plan(seed, 18, 30) for seed in range(12)]
FAULTS = [(act, plan.pool) for plan in PLANS for act in plan.acts if act.is_fault]


def test_a_seed_gives_the_same_again_and_another_seed_does_not():
    assert draw_plan(0, 18, 30) == PLANS[0]
    assert len({plan.pool for plan in PLANS}) == len({plan.acts for plan in PLANS}) == len(PLANS)
    first, again, other = (list(itertools.islice(draw_jobs(s, "ap"), 20)) for s in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("nodes", [8, 18, 200, 250])
@pytest.mark.parametrize("seed", range(4))
def test_a_pool_has_every_kind_of_node(seed, nodes):
    pool = draw_plan(seed, nodes, 5).pool
    workers = pool.having("worker")
    assert len(pool.members) == nodes
    assert len({h.name for h in pool.hosts}) == len({h.address for h in pool.hosts}) == nodes + 1
    assert len(pool.having("submit")) == 2
    assert {h.is_idle for h in workers} == {h.is_behind_ccb for h in workers} == {True, False}
    assert all(sum(h.subnet == w.subnet for h in workers) > 1 for w in workers)


def test_the_managers_differ_in_number_and_need_not_sort_first():
    assert {len(plan.pool.having("manager")) for plan in PLANS} == {1, 2}
    assert len({min(plan.pool.members, key=lambda h: h.name).role for plan in PLANS}) > 1


def test_half_an_hour_has_about_sixty_faults_and_every_ordinary_event():
    for plan in PLANS:
        assert 55 <= sum(act.is_fault for act in plan.acts) <= 60
        assert {act.what for act in plan.acts} >= set(ORDINARY)


def test_faults_overlap_but_never_in_one_place():
    for plan in PLANS:
        pairs = list(itertools.combinations(plan.acts, 2))
        assert any(later.start < act.start + act.seconds for act, later in pairs)
        assert not any(clash(*pair) for pair in pairs)


def test_every_fault_has_a_kind_of_cause():
    assert len({act.what for act, _pool in FAULTS}) == 17
    assert all(right_kinds(act, pool) for act, pool in FAULTS)


def test_nft_takes_the_rules_of_every_filter():
    filters = ("drop", "reject", "reset", "loss", "rate", "size")
    of_each_form = {(a.what, a.flows): rules(a, pool) for a, pool in FAULTS if a.what in filters}
    lines = "\n".join(of_each_form.values())
    table = f"table ip t {{\nchain c {{\ntype filter hook forward priority 0\n{lines}\n}}\n}}\n"
    command = ["unshare", "--map-root-user", "--net", "nft", "--check", "--file", "-"]
    done = subprocess.run(command, input=table, text=True, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


def test_only_the_first_try_of_a_seed_is_fresh(tmp_path):
    (listed := tmp_path / "seeds.txt").write_text("12 abc 18 30\n")
    assert [seeds.claim(seed, "abc", listed) for seed in (1, 12, 1)] == [True, False, False]
