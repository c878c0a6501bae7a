from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.timers import (
    cron_jobs,
)


def test_cron_jobs_are_named_by_their_place_and_never_by_their_command(tmp_path):
    lines = [
        *("# */2 * * * * root old", "MAILTO=root", "*/5 * * * * root curl -u secret", "@hourly x"),
        *("7,37 * * * * root x", "0 */6 * * * root x", "1,2 * * * * root x", "0 0 1 * * root x"),
        *("*/0 * * * * root x", "3-59/10\t*  * * * root x"),
    ]
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/crontab").write_text("\r\n".join(lines))
    found = {int(name.rpartition(":")[2]): period for name, period in cron_jobs(tmp_path) if period}
    assert found == {3: 300, 4: 3600, 5: 1800, 6: 21600, 10: 600}
