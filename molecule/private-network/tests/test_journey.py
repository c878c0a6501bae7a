"""From discovery to removal, while the second schedd runs a long job."""

import contextlib
import re

from lab import jobs, journey, schedds, short_jobs
from lab.playbooks import attempt
from lab.podman import shell, write
from lab.pool import INVENTORY, NODES, can_connect

SERVERS = (NODES["cm"], NODES["submit1"])
WORKER2 = NODES["worker2"].hostname
TYPO = "/etc/condor/config.d/95-typo.config"


def test_every_step_works_and_health_names_a_fault_of_each_kind():
    with contextlib.ExitStack() as long_job:
        long_job.enter_context(schedds.long_job(schedds.ONE_NODE, schedds.SECOND))
        with journey.taken_over():
            assert schedds.events() <= schedds.STILL_RUNNING
            long_job.close()
            for node in SERVERS:
                assert f'["{node.public}", "{node.ipv4}"]' in journey.INVENTORY.read_text()
                assert not can_connect("gate", node.public)
            short_jobs.stop()
            break_and_mend()


def break_and_mend():
    write("worker2", TYPO, "PRIVATE_NETWORK_NAME = machineroom\n")
    shell("worker2", "condor_reconfig")
    shell("submit1", "condor_off -fast -subsystem SCHEDD2")
    assert not jobs.runs_on(WORKER2, 30)
    run, report = journey.health()
    causes = {(c["id"], *c["hosts"]) for c in report["causes"] if c["severity"] == "critical"}
    assert causes == {("path_broken", WORKER2), ("daemon_down", SERVERS[1].hostname)}, run.output
    said = " ".join(run.output.split())
    setting = re.search(r"`(PRIVATE_NETWORK_NAME = .*?)`.*?and run condor_reconfig there", said)[1]
    write("worker2", TYPO, f"{setting}\n")
    shell("worker2", "condor_reconfig")
    shell("submit1", re.search(r"Fix: `(condor_on .*?)` starts it", said)[1])
    assert jobs.runs_on(WORKER2, 180)
    with schedds.long_job(schedds.ONE_NODE, schedds.SECOND):
        journey.require_healthy()
    shell("worker2", f"rm {TYPO}; condor_reconfig")


def test_enforcing_asks_for_the_managers_private_address_and_does_not_offer_to_let_it_go(tmp_path):
    inventory, manager = tmp_path / "hosts.ini", NODES["cm"]
    both = f"poolnet_addresses={manager.ipv4},{manager.ipv6},"
    inventory.write_text(INVENTORY.read_text().replace(both, "poolnet_addresses="))
    only = ("--check", "--tags=firewall", "--limit=worker1")
    run = attempt("site.yml", *only, inventory=inventory, pool_firewall_action="drop")
    assert f"{manager.ipv4} is the pool's own central manager" in run.output
    assert (run.status, "pool_firewall_let_go" in run.output) == (2, False), run.output
