"""From discovery to removal, with no IPv4 between the hosts."""

from lab import jobs, journey, short_jobs
from lab.faults import restarted
from lab.nodes import is_master_reachable
from lab.pool import POOL

WORKER2 = "worker2.pool.test"


def test_every_step_works_and_health_names_a_worker_that_uses_only_ipv4():
    with journey.taken_over():
        assert all(f'["{node.ipv6}"]' in journey.INVENTORY.read_text() for node in POOL)
        short_jobs.stop()
        with restarted("worker2", "ENABLE_IPV4 = True\nENABLE_IPV6 = False"):
            run, report = journey.health()
            causes = [each for each in report["causes"] if each["severity"] == "critical"]
            assert [each["hosts"] for each in causes] == [[WORKER2]], run.output
            assert "Fix: Give both one version in ENABLE_IPV4 and ENABLE_IPV6" in run.output
        assert jobs.runs_on(WORKER2, 180)
        journey.require_healthy()
    # Removal has just swapped each daemon back, and a master's own timer takes minutes.
    assert [node.name for node in POOL if not is_master_reachable(node.name)] == []
