"""The smoke test, and each outcome of the handoff module."""

import pytest
from lab.faults import configured, meanwhile
from lab.nodes import wait_until_ready
from lab.playbooks import attempt, handoff
from lab.podman import wait_for


def outcomes(result):
    return {(probe["daemon"], probe["address"]): probe["outcome"] for probe in result["probes"]}


def test_handoff_finds_the_local_daemons_and_hides_the_cookie(nodes):
    result = handoff("submit1")
    assert outcomes(result) == {
        (daemon, address): "answered"
        for daemon in ("master", "schedd")
        for address in ("127.0.0.1:9618", "[::1]:9618")
    }
    cookie = nodes["submit1"].check_output(r"ss -xl | grep -o '@[0-9a-f]\{64\}' | head -1")[1:]
    assert len(cookie) == 64
    assert cookie not in str(result)


def test_handoff_finds_a_peers_daemons():
    assert outcomes(handoff("submit1", peers="worker1.pool.test")) == {
        (daemon, address): "answered"
        for daemon in ("master", "startd")
        for address in ("10.77.0.21:9618", "[fd77::21]:9618")
    }


def test_handoff_tells_refused_from_closed():
    result = handoff("submit1", peers=["10.77.0.10:9999", "10.77.0.10"], endpoints="nobody")
    assert outcomes(result) == {
        ("nobody", "10.77.0.10:9999"): "refused",
        ("nobody", "10.77.0.10:9618"): "closed",
    }


def test_smoke_fails_while_a_daemon_is_stopped():
    with meanwhile("cm", "pkill -STOP condor_negotiat", "pkill -CONT condor_negotiat"):
        run = attempt("playbooks/smoke.yml", "--limit=cm", pool_smoke_timeout=2)
    assert run.failed == {"cm"}
    assert "negotiator at 127.0.0.1:9618: silent" in run.output


def test_smoke_fails_while_a_daemon_is_off(nodes):
    cm = nodes["cm"]
    with meanwhile("cm", "condor_off -negotiator", "condor_on -negotiator"):
        wait_for("it to exit", lambda: cm.run("pgrep condor_negotiat").failed)
        run = attempt("playbooks/smoke.yml", "--limit=cm")
    wait_until_ready("cm")
    assert run.failed == {"cm"}
    assert "negotiator at 127.0.0.1:9618: closed" in run.output


def test_smoke_fails_while_packets_are_dropped_on_one_family():
    drop = (
        "nft 'add table ip6 fault; add chain ip6 fault in { type filter hook input priority 0; };"
        " add rule ip6 fault in ip6 saddr fd77::11 tcp dport 9618 tcp flags syn drop'"
    )
    with meanwhile("worker2", drop, "nft delete table ip6 fault"):
        run = attempt("playbooks/smoke.yml", pool_smoke_timeout=3)
    assert run.failed == {"worker2"}
    assert "submit1 cannot reach worker2 at [fd77::22]:9618: dropped" in run.output


@pytest.mark.idle("worker1")
@pytest.mark.parametrize("setting", ["COLLECTOR_HOST", "STARTD.COLLECTOR_HOST"])
def test_smoke_fails_on_a_node_that_is_told_to_call_a_dead_port(setting):
    with configured("worker1", f"{setting} = $(CONDOR_HOST):9628"):
        run = attempt("playbooks/smoke.yml", "--limit=worker1")
    assert run.failed == {"worker1"}
    assert "95-fault.config, line 1) answers: collector at 10.77.0.10:9628:" in run.output


@pytest.mark.idle("worker1")
def test_one_missing_collector_of_two_is_named_and_fails_nothing():
    with configured("worker1", "COLLECTOR_HOST = $(CONDOR_HOST), nowhere.invalid"):
        result = handoff("worker1", collectors=True)
    assert result["exit"] == 0
    assert "nowhere.invalid does not resolve here" in result["unchecked"][0]


def test_a_users_own_socket_under_the_cookie_is_no_daemon(nodes):
    cookie = nodes["submit1"].check_output(r"ss -xl | grep -o '@[0-9a-f]\{64\}' | head -1")
    listen = f"systemd-run --unit=mine --uid=submitter nc -lkU {cookie}/myservice"
    with meanwhile("submit1", listen, "systemctl stop mine"):
        wait_for("it to listen", lambda: "myservice" in nodes["submit1"].check_output("ss -xl"))
        assert {daemon for daemon, _address in outcomes(handoff("submit1"))} == {"master", "schedd"}
