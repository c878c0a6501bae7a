"""The swap on nodes that are slow, lack a firewall tool, or lose their run half way."""

import pytest
from lab import jobs
from lab.callers import calling
from lab.faults import meanwhile
from lab.interrupt import MODULE, kill_run
from lab.nodes import is_master_reachable, serving, snapshot, wait_until_ready
from lab.playbooks import attempt, play
from lab.podman import shell, wait_for

SHORT_JOBS_ON_A_WORKER = 5
STATUS = "/var/lock/condor/shared_port_ad.poolnet"
GUARDS_TRACES = (
    "PATH=$PATH:/root; ls /run/poolnet /var/lock/condor/*swap* 2> /dev/null;"
    " nft list ruleset | grep swap; pgrep -af 'read -r don[e]'"
)


def deploy(node, run=play, **variables):
    return run("site.yml", "--tags=shared_port", f"--limit={node}", **variables)


def remove(node, run=play, **variables):
    return run("playbooks/remove.yml", "--tags=shared_port", f"--limit={node}", **variables)


def traces(node):
    return shell(node, f"set +e; {GUARDS_TRACES}", check=False)


def without(node, *tools):
    paths = " ".join(f"/usr/sbin/{tool}" for tool in tools)
    return meanwhile(node, f"mv {paths} /root/", f"cd /root; mv {' '.join(tools)} /usr/sbin/")


@pytest.fixture(autouse=True)
def _on_stock_before_and_after():
    yield
    for node in ("cm", "submit1", "worker1"):
        if serving(node).kind == "python":
            remove(node)


def assert_nobody_notices_either_swap(node):
    with calling(node) as outcomes:
        deploy(node)
        assert (serving(node).kind, traces(node)) == ("python", "")
        assert is_master_reachable(node)
        remove(node)
        assert (serving(node).kind, traces(node)) == ("stock", "")
        assert is_master_reachable(node)
    assert set(outcomes) == {"answered"}


@pytest.mark.parametrize("node", ["cm", "submit1", "worker1"])
def test_no_caller_is_refused_and_the_ad_file_never_goes(node):
    before = snapshot()
    assert_nobody_notices_either_swap(node)
    assert snapshot() == before


def test_the_same_with_only_iptables():
    with without("submit1", "nft"):
        assert_nobody_notices_either_swap("submit1")
    shell("submit1", "nft flush ruleset")  # iptables' own empty tables


def test_without_either_a_node_with_jobs_is_not_swapped():
    with without("submit1", "nft", "iptables"):
        before = snapshot(), serving("submit1")
        run = deploy("submit1", attempt)
        assert run.failed == {"submit1"}
        assert "shared_port_allow_unguarded_swap=true" in run.output
        assert (snapshot(), serving("submit1")) == before


@pytest.mark.idle("worker1")
def test_without_either_it_is_swapped_when_idle_or_on_the_users_word():
    with without("worker1", "nft", "iptables"):
        deploy("worker1")
        assert serving("worker1").kind == "python"
        with jobs.sleeping(1, "worker1.pool.test"):
            assert remove("worker1", attempt).failed == {"worker1"}
            remove("worker1", shared_port_allow_unguarded_swap=True)
    assert serving("worker1").kind == "stock"


PORT_IS_CLOSED = "! pgrep -x 'condor_shared_p|poolnet-port'"


@pytest.mark.parametrize(
    ("playbook", "moment"),
    [
        ("site.yml", "test -e /run/poolnet/swap.config"),
        ("site.yml", PORT_IS_CLOSED),
        ("site.yml", "pgrep -x poolnet-port"),
        ("playbooks/remove.yml", PORT_IS_CLOSED),
    ],
)
def test_the_guard_ends_by_itself_after_a_kill_and_the_next_run_finishes(playbook, moment):
    finish, kind = (deploy, "python") if playbook == "site.yml" else (remove, "stock")
    if finish is remove:
        deploy("submit1")
    with calling("submit1") as outcomes:
        kill_run(playbook, "--tags=shared_port", node="submit1", when=moment)
        wait_for("the guard to end", lambda: not traces("submit1"))
        finish("submit1")
    assert set(outcomes) == {"answered"}
    assert serving("submit1").kind == kind
    assert shell("submit1", "condor_config_val -master MASTER_NEW_BINARY_DELAY") == "120"
    assert "swap" not in shell("submit1", "cat /etc/condor/config.d/*")


def test_the_next_run_clears_up_when_the_watchdog_was_killed_too():
    both = f"pkill -KILL -f 'read -r don[e]'; {MODULE}"
    moment = "pgrep -x poolnet-port"
    # The hold stays until then, and callers wait.
    kill_run("site.yml", "--tags=shared_port", node="worker1", when=moment, kill=both)
    assert traces("worker1")
    deploy("worker1")
    assert (serving("worker1").kind, traces("worker1")) == ("python", "")
    assert is_master_reachable("worker1")


def pause_in_the_swap(node, process, then):
    script = f"until {PORT_IS_CLOSED}; do sleep 0.02; done; pkill -STOP -x {process}; {then}"
    shell(node, f'systemd-run --quiet --collect timeout 180 sh -c "{script}"')


def swaps(node):
    return int(shell(node, "grep -c 'The SHARED_PORT .pid' /var/log/condor/MasterLog || true"))


def test_a_schedd_that_pauses_is_waited_for():
    before = swaps("submit1")
    pause_in_the_swap("submit1", "condor_schedd", "sleep 12; pkill -CONT -x condor_schedd")
    deploy("submit1")
    assert (serving("submit1").kind, swaps("submit1")) == ("python", before + 1)


def test_a_daemon_that_stays_silent_is_the_one_blamed():
    before = swaps("cm")
    pause_in_the_swap("cm", "condor_negotiat", "true")
    with meanwhile("cm", "true", "pkill -CONT -x condor_negotiat"):
        run = deploy("cm", attempt, shared_port_timeout=10)
    assert "is serving, but the negotiator has not answered for 10 s" in run.output
    assert (serving("cm").kind, swaps("cm")) == ("python", before + 1)
    deploy("cm")
    assert is_master_reachable("cm")


@pytest.mark.idle("worker1")
def test_a_hung_daemon_of_ours_can_be_removed():
    deploy("worker1")
    with meanwhile("worker1", "pkill -STOP '^poolnet-'", "pkill -CONT '^poolnet-' || true"):
        remove("worker1", shared_port_timeout=10)
    assert serving("worker1").kind == "stock"


@pytest.mark.idle("worker1")
def test_a_node_whose_daemons_are_all_off_is_swapped_and_they_stay_off():
    shell("worker1", "condor_off")
    wait_for("the startd to exit", lambda: not shell("worker1", "pgrep condor_startd", check=False))
    run = deploy("worker1")
    assert (serving("worker1").kind, traces("worker1")) == ("python", "")
    assert "cannot reach this master for up to six minutes" in run.output
    assert (
        shell("worker1", "pgrep condor_startd || cat /run/lock/condor/*_ad").count("MyAddress") == 1
    )
    shell("worker1", "systemctl restart condor")
    wait_until_ready("worker1")


def test_an_unwritable_status_file_is_no_reason_to_swap(edited_clone):
    deploy("worker1")
    before = serving("worker1")
    temporary = "/var/lock/condor/.shared_port_ad.poolnet.poolnet"
    with meanwhile("worker1", f"mkdir {temporary}; rm {STATUS}", f"rmdir {temporary}"):
        assert not deploy("worker1").changed
        assert deploy("worker1", folder=edited_clone("cli.py", "# newer\n")).changed
    assert serving("worker1") == before


def test_only_a_metrics_file_of_the_daemons_own_is_written_or_deleted():
    folder, file = "/var/lib/metrics", "/var/lib/metrics/pool.prom"
    with meanwhile("worker1", f"mkdir {folder}", f"rm -r {folder}"):
        before = snapshot()
        run = deploy("worker1", attempt, shared_port_metrics_file=file)
        assert f"the condor account cannot write in {folder}" in run.output
        shell("worker1", f"chown condor {folder}; echo theirs > {folder}/site.prom")
        run = deploy("worker1", attempt, shared_port_metrics_file=f"{folder}/site.prom")
        assert "site.prom exists, and the daemon did not write it" in run.output
        assert snapshot() == before
        deploy("worker1", shared_port_metrics_file=file)
        assert "poolnet_shared_port_serving 1" in shell("worker1", f"cat {file}")
        remove("worker1")
        assert shell("worker1", f"ls {folder}") == "site.prom"
