import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._harm.daemon_ends import daemon_ends

AGAIN = "\n12/31/26 01:44:00 restarting /usr/sbin/condor_startd in {} seconds"


@pytest.mark.parametrize(
    ("told", "crash"),
    [
        ("exited with status 0", ""),
        ("exited with status 0" + AGAIN.format(1), ""),
        ("exited with status 0" + AGAIN.format(10), "stopped by itself"),
        ("exited with status 4" + AGAIN.format(10), "exited with status 4"),
        ("died due to signal 11" + AGAIN.format(10), "died due to signal 11"),
    ],
)
def test_an_end_that_someone_asked_for_is_no_crash(told, crash):
    log = f"12/31/26 01:44:00 The STARTD (pid 154) {told}\n"
    assert daemon_ends(log) == [("startd", 154, crash)]
