"""Every release must read what earlier ones wrote. Add samples; never edit one."""

import json
import os
import time
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._daemon import prometheus, status
from ansible_collections.poolnet.htcondor.plugins.module_utils._daemon.shared import counters
from ansible_collections.poolnet.htcondor.plugins.module_utils._daemon.supervisor import (
    upgrade_state,
)

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture
def read(tmp_path):
    def read(sample, age=0):
        stored = json.loads((SAMPLES / sample).read_text())
        stored.update(pid=os.getpid(), updated=time.time() - age)
        (tmp_path / "ad.poolnet").write_text(json.dumps(stored))
        return status.read_status(str(tmp_path / "ad"))

    return read


def test_status_format_1(read):
    stored = read("status-1.json")
    assert (stored["implementation"], stored["version"]) == ("python", "0.1.0+c8de8a2dfe2f")
    assert "1,200" in status.render_text(stored)
    assert 'wait_seconds_total{kind="schedd"} 4.5\n' in prometheus.render_prometheus(stored)


def test_status_format_1_after_stock_took_over_never_goes_stale(read):
    assert "CCB client" in status.render_text(read("status-1-stock.json", age=86400))


def test_a_stale_status_is_an_error(read):
    with pytest.raises(status.StatusError, match="last wrote"):
        read("status-1.json", age=600)


@pytest.mark.parametrize(
    "text",
    [
        *("", "[]", "{}", '{"pid": 1, "updated": 0}'),
        '{"pid": 1e99, "updated": 0, "implementation": "stock"}',
    ],
)
def test_a_damaged_status_is_an_error(tmp_path, text):
    (tmp_path / "ad.poolnet").write_text(text)
    with pytest.raises(status.StatusError, match="cannot read"):
        status.read_status(str(tmp_path / "ad"))


def test_upgrade_state_format_1():
    record = upgrade_state.decode_upgrade_state((SAMPLES / "succession-1.json").read_text())
    assert record.descriptors == [12, 13, 5, 6]
    assert [(each.pid, each.current) for each in record.workers] == [(4243, False), (4250, True)]
    assert (record.started, record.instance) == (1798181000.25, "9a7ed2685e8d4c64")
    total = counters.combine([record.past, *(worker.snapshot for worker in record.workers)])
    assert (total["schedd"]["handed_off"], total["schedd"]["waiting"]) == (1200, 3)
    assert upgrade_state.decode_upgrade_state(record.encode()) == record
