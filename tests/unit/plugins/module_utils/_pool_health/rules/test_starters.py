"""The startd calls every child that it reaps a starter, and then says if it was none."""

import time

import pytest
from sample_fleet import check_health, logs_request

DIED = "Starter pid {0} exited with status 4"
STRAY = (
    "Starter pid {0} exited with status 1",
    "ERROR: Starter pid {0} is not associated with a Starter object or a Claim.",
)


@pytest.mark.parametrize(
    ("deaths", "strays", "told"),
    [(6, 0, ["6 starters"]), (0, 9, []), (2, 9, []), (6, 9, ["6 starters"])],
)
def test_a_command_that_the_configuration_runs_is_no_starter(tmp_path, deaths, strays, told):
    lines = [each.format(100 + pid) for pid in range(strays) for each in STRAY]
    lines += map(DIED.format, range(200, 200 + deaths))
    stamp = time.strftime("%m/%d/%y %H:%M:%S")
    (tmp_path / "StartLog").write_text("".join(f"{stamp} {each}\n" for each in lines))
    findings = check_health(logs_request(tmp_path))["findings"]
    assert [each["summary"].partition(" failed")[0] for each in findings] == told
