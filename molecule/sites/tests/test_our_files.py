"""What others do to our files later."""

import pytest
from lab import jobs
from lab.health import faults, health
from lab.nodes import restart_condor, serving
from lab.playbooks import play
from lab.podman import shell
from lab.sites import OUR_DROP_IN, SETTINGS

PROGRAM = "/usr/local/sbin/poolnet-shared-port"
ONLY = ("--limit=worker1", "--tags=shared_port")


@pytest.mark.idle("worker1")
def test_stock_serves_at_the_next_start_if_our_file_is_lost_or_damaged():
    for damage in ("rm {}", ": > {}", "truncate -s 300 {}", "chmod -x {}", "sed -i 9s/i/j/ {}"):
        play("site.yml", *ONLY)
        assert serving("worker1").kind == "python"
        shell("worker1", damage.format(PROGRAM))
        restart_condor("worker1")
        assert serving("worker1").kind == "stock", damage
        found = health("worker1", since="5s")
        assert f"{PROGRAM} is missing or damaged" in faults(found)["drift"]["summary"]
        assert "missing or damaged" in found["deployed"]["why_stock"]
    assert jobs.runs_on("worker1.pool.test", 60)
    play("playbooks/remove.yml", *ONLY)


def test_a_purged_folder_is_drift_and_the_printed_line_keeps_us_out_of_it():
    line = "LOCAL_CONFIG_DIR = /etc/condor/poolnet.d"
    play("site.yml", *ONLY)
    shell("worker1", f"mv {OUR_DROP_IN} /root; condor_reconfig; sleep 1")
    drift = faults(health("worker1", since="5s"))["drift"]
    assert f"{OUR_DROP_IN} has been deleted" in drift["summary"]
    assert line in drift["fix"]
    shell("worker1", f"echo '{line}' > {SETTINGS}; condor_reconfig; sleep 1")
    play("site.yml", *ONLY)
    assert not shell("worker1", "find /etc/condor/config.d -name '*poolnet*'")
    assert shell("worker1", "condor_config_val -subsystem MASTER SHARED_PORT") == PROGRAM
    assert faults(health("worker1", since="5s")) == {}
    play("playbooks/remove.yml", *ONLY)
    assert serving("worker1").kind == "stock"
    shell("worker1", f"mv {SETTINGS} /root; rmdir /etc/condor/poolnet.d; condor_reconfig; sleep 1")
