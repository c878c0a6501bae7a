"""The rules, on the evidence that each fault and each odd pool gave on a real pool."""

import lzma
import re

import pytest
from lab import passing_faults
from lab.fault_table import FAULTS, ON_HTCONDOR_25, ONLY_OURS, ONLY_STOCK
from lab.judge import is_over, require_named, require_no_alarm, require_steps_in
from lab.odd_pools import ODD_POOLS
from lab.recordings import FOLDER, kept, replay

TABLES = {"23-ours": FAULTS | ONLY_OURS, "25-stock": FAULTS | ONLY_STOCK | ON_HTCONDOR_25}
ROWS = [(pool, name) for pool, table in TABLES.items() for name in table]
# This recording lacks the repeated lookups, by which health sees that the resolver is mended.
WITHOUT_LOOKUPS = {("25-stock", "slow_resolver")}
each_fault = pytest.mark.parametrize(("pool", "name"), ROWS)


def replayed(pool, name, moment="during"):
    return replay(kept(pool, name)[moment])


@each_fault
def test_a_fault_is_named_first(pool, name):
    fault = TABLES[pool][name]
    fix = require_named(fault, replayed(pool, name))
    # A login's fix comes from the host's credentials, which older recordings lack.
    if fault.finding != "authentication_failed":
        require_steps_in(fix, fault)


@pytest.mark.parametrize(("pool", "name"), [row for row in ROWS if row not in WITHOUT_LOOKUPS])
def test_it_clears_once_it_is_mended(pool, name):
    report = replayed(pool, name, "after")
    assert is_over(report), report["causes"]


@pytest.mark.parametrize("pool", TABLES)
@pytest.mark.parametrize("name", ODD_POOLS)
def test_an_odd_pool_raises_no_alarm(pool, name):
    require_no_alarm(ODD_POOLS[name][1], replayed(pool, name))


@each_fault
def test_a_finding_from_the_logs_has_its_times_as_data(pool, name):
    for host in replayed(pool, name)["hosts"].values():
        for each in host["findings"]:
            assert "lines" not in each["evidence"] or each["first"] <= each["last"], each


@pytest.mark.parametrize("pool", TABLES)
def test_stranded_jobs_and_their_worker_are_data(pool):
    [found] = replayed(pool, "unlisted_worker_gone")["hosts"]["submit1"]["findings"][:1]
    assert found["peers"] == ["10.77.0.22"]
    assert [bool(re.fullmatch(r"\d+\.\d", each)) for each in found["jobs"]] == [True, True]


def test_no_recording_holds_a_cookie_or_a_token():
    files = list(FOLDER.glob("*/*.json.xz"))
    assert files
    for each in files:
        assert not re.search(rb"[0-9a-f]{32}|eyJ", lzma.decompress(each.read_bytes())), each


@pytest.mark.parametrize("name", passing_faults.TABLE)
def test_a_fault_that_is_over_is_one_incident_with_its_host_and_its_start(name):
    assert passing_faults.naming(name, kept("watched", name))["fix"]
