"""Faults, each with the host and the finding that health must name first, and how its fix goes."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from . import jobs
from .faults import (
    configured,
    dropping,
    hung,
    meanwhile,
    restarted,
    stopped,
    turned_off,
    withdraw_slot_ads,
    without_ad_file,
)
from .layouts import child_collector, had_standby
from .mending import FAULTY_FILES, Step, corrected, done, played, typed, waited
from .nodes import wait_until_ready
from .podman import shell, wait_for, write

Provocation = contextlib.AbstractContextManager[None]


class Fault(NamedTuple):
    cause: Callable[[], Provocation]
    host: str
    finding: str
    says: str  # in the finding's summary or its fix
    fix: Sequence[Step] = ()  # all that is done to mend it
    job_runs: bool = False  # on worker1, all the same
    echo: str = ""  # a finding that must be folded under it
    limit: str = "all"


_HIDE = "cd /etc/condor; for each in {}; do mv $each /root/; done"
_RESTORE = "cd /etc/condor; for each in {}; do cp -p /root/${{each#*/}} $each; done"
_TOKEN, _KEY = "tokens.d/pool", "passwords.d/POOL"
_FOR_THE_POOL = 'iif != "lo" tcp dport 9618'
_PRIVATE = "PRIVATE_NETWORK_NAME = site"
_ON_THE_SIDE = (
    f"{_PRIVATE}\nNETWORK_INTERFACE = 10.77.0.21\nPRIVATE_NETWORK_INTERFACE = 198.51.100.21"
)
_FILL_QUEUE = """
import contextlib, socket
with contextlib.suppress(TimeoutError):
    for _ in range(20000):
        socket.create_connection(("10.77.0.21", 9618), 1).close()
"""
_IDLE_CALLERS = r"""
import socket, struct, sys, time
body = struct.pack(">q", 75) + sys.argv[1].encode() + b"\0idle\0" + struct.pack(">qq", -1, 0)
links = [socket.create_connection(("127.0.0.1", 9618)) for _ in range(140 - int(sys.argv[2]))]
for link in links:
    link.sendall(struct.pack(">BI", 1, len(body)) + body)
time.sleep(120)
"""
_FAKE_TIME = (
    "echo -10m > /etc/faketimerc; ls /usr/lib/*/faketime/libfaketime.so.1 > /etc/ld.so.preload"
)
_TRUE_TIME = "echo +0 > /etc/faketimerc; sleep 11"  # A process reads that file every ten seconds.
# libfaketime moves the times of files too, so the master would take its program for a new one.
_NO_NEW_MASTER = "MASTER_CHECK_NEW_EXEC_INTERVAL = 86400"
_ADMIT = "nft flush table inet fault"
_RECONFIG, _RELOAD = typed("condor_reconfig"), typed("systemctl reload")
_RESTART = typed("condor_restart")
_START, _TURN_ON, _RESUME = typed("systemctl start"), typed("condor_on"), typed("kill -CONT")
_A_MINUTE = waited("a minute", 60)


def _without(*files: str) -> tuple[str, str]:
    return _HIDE.format(" ".join(files)), _RESTORE.format(" ".join(files))


def _edited(path: str, edit: str) -> tuple[str, str]:
    """In place, since podman mounts some files singly."""
    return f"cp {path} /root/kept; {edit} > {path}", f"cat /root/kept > {path}"


def _wait_for_line(node: str, log: str, text: str) -> None:
    grep = f"grep -c '{text}' /var/log/condor/{log} || true"
    wait_for(f"{log} to say {text}", lambda: int(shell(node, grep)))


@contextlib.contextmanager
def _together(*parts: Provocation) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for each in parts:
            stack.enter_context(each)
        yield


def _worker_with(settings: str) -> Callable[[], Provocation]:
    return lambda: restarted("worker1", settings)


def _nameless_worker() -> Provocation:
    allowed = "\n".join(f"ALLOW_ADVERTISE_{each} = */*.pool.test" for each in ("MASTER", "STARTD"))
    return _together(
        meanwhile("cm", *_edited("/etc/hosts", "grep -v worker1 /root/kept")),
        configured("cm", allowed),
        restarted("worker1"),
    )


def _second_interface(settings: str) -> Provocation:
    add = (
        "ip link add side type veth; ip address add 198.51.100.21/24 dev side; ip link set side up"
    )
    route = "ip route {} 198.51.100.21 via 10.77.0.21"
    return _together(
        dropping("worker1", 'iif != "lo" ip daddr 198.51.100.21'),
        *(meanwhile(n, route.format("add"), route.format("delete")) for n in ("cm", "submit1")),
        restarted("worker1", settings, add, "ip link delete side"),
    )


def _port_taken() -> Provocation:
    squat = "systemd-run -q --collect --unit=squatter nc -lk 9618; sleep 0.5"
    return restarted("worker1", "", squat, "systemctl stop squatter || true")


@contextlib.contextmanager
def _ads_rejected() -> Iterator[None]:
    with configured("cm", 'COLLECTOR_REQUIREMENTS = Machine =!= "worker1.pool.test"'):
        withdraw_slot_ads('Machine == "worker1.pool.test"')
        yield


@contextlib.contextmanager
def _worker_gone(name: str) -> Iterator[None]:
    jobs.start_sleepers(2, f"{name}.pool.test")
    refuse = "nft insert rule inet fault input tcp dport 22 reject with tcp reset"
    with dropping(name, 'iif != "lo" meta l4proto tcp'):
        shell(name, refuse)  # Else Ansible would wait on the connection that it has.
        yield
    jobs.remove_all()


@contextlib.contextmanager
def _port_stopped_and_crowded() -> Iterator[None]:
    with stopped("worker1", "'condor_shared_p|poolnet-port|poolnet-handoff'"):
        shell("submit1", "python3 -", stdin=_FILL_QUEUE)
        yield


@contextlib.contextmanager
def _slow_resolver() -> Iterator[None]:
    resolver = r"printf 'nameserver 127.0.0.1\noptions timeout:3 attempts:1\n'"
    with (
        dropping("worker2", "udp dport 53"),
        meanwhile("worker2", f"{resolver} > /etc/resolv.conf", ": > /etc/resolv.conf"),
        configured("worker2", "STARTD.DENY_READ = old.pool.test"),
    ):
        _wait_for_line("worker2", "StartLog", "slow DNS")
        yield


@contextlib.contextmanager
def _few_descriptors() -> Iterator[None]:
    """Idle callers take 70% of the startd's."""
    with restarted("worker2", "STARTD_MAX_FILE_DESCRIPTORS = 200"):
        wait_until_ready("worker2")
        write("worker2", "/root/idle.py", _IDLE_CALLERS)
        used = "$(ls /proc/$(pgrep -x condor_startd)/fd | wc -l)"
        endpoint = "$(ss -xl | grep -o 'startd_[0-9a-f_]*')"
        call = f"systemd-run -q --collect --unit=idle python3 /root/idle.py {endpoint} {used}"
        with meanwhile("worker2", call, "systemctl stop idle || true"):
            yield


@contextlib.contextmanager
def _startd_cannot_start() -> Iterator[None]:
    with restarted("worker1", "POLLING_INTERVAL = soon"):
        _wait_for_line("worker1", "MasterLog", "STARTD.*exited with status [1-9]")
        yield


# Those that wait for daemons to have run for a minute come before those that restart them.
FAULTS = {
    "dead_collector": Fault(
        lambda: turned_off("cm", "COLLECTOR"),
        *("cm", "daemon_down", "collector is in DAEMON_LIST", [_TURN_ON]),
        echo="collector_unreachable",
    ),
    "firewall_on_a_worker": Fault(
        lambda: dropping("worker1", _FOR_THE_POOL),
        *("worker1", "path_broken", "firewall", [done("other firewalls", _ADMIT)]),
    ),
    "firewall_on_the_submit_node": Fault(
        lambda: dropping("submit1", _FOR_THE_POOL),
        *("submit1", "path_broken", "firewall", [done("other firewalls", _ADMIT)]),
    ),
    "large_packets_lost": Fault(
        lambda: dropping("worker1", f"{_FOR_THE_POOL} meta length > 1300"),
        *("worker1", "path_mtu", "MTU", [done("one MTU", _ADMIT)]),
    ),
    "token_lost_while_running": Fault(
        lambda: meanwhile("worker1", *_without(_TOKEN, _KEY)),
        *("worker1", "authentication_failed", "a restart would end that"),
        [done("token", _RESTORE.format(_TOKEN)), _RELOAD],
        job_runs=True,
    ),
    "startd_stopped": Fault(
        lambda: stopped("worker1", "condor_startd"),
        *("worker1", "daemon_stopped", "startd", [_RESUME]),
    ),
    "schedd_hung": Fault(
        lambda: hung("submit1", "condor_schedd"),
        *("submit1", "daemon_silent", "did not answer", [done("debugger", "systemctl stop hang")]),
    ),
    "port_stopped_and_crowded": Fault(
        _port_stopped_and_crowded,
        *("worker1", "daemon_stopped", "shared_port", [_RESUME]),
        echo="listen_overflow",
    ),
    "worker_gone": Fault(
        lambda: _worker_gone("worker1"),
        *("worker1", "host_unreachable", "SSH", [done("is up", _ADMIT)]),
        echo="jobs_stranded",
    ),
    "unlisted_worker_gone": Fault(
        lambda: _worker_gone("worker2"),
        *("submit1", "jobs_stranded", "2 jobs as running on worker2.pool.test"),
        [done("the path to it", _ADMIT, on="worker2")],
        job_runs=True,
        limit="!worker2",
    ),
    "backlog_capped": Fault(
        lambda: meanwhile("worker1", *_edited("/proc/sys/net/core/somaxconn", "echo 128")),
        *("worker1", "backlog_capped", "somaxconn", [played(shared_port_restart=True)]),
        job_runs=True,
    ),
    "slow_resolver": Fault(
        _slow_resolver,
        *("worker2", "dns_slow", "resolv.conf", [done("Mend the resolvers", _ADMIT), _A_MINUTE]),
        job_runs=True,
    ),
    "ads_rejected": Fault(
        _ads_rejected,
        *("worker1", "not_in_pool", "no current ad"),
        [
            corrected("COLLECTOR_REQUIREMENTS", on="cm"),
            typed("condor_reconfig", on="cm"),
            _RECONFIG,
        ],
    ),
    "no_negotiator": Fault(
        lambda: configured("cm", "DAEMON_LIST = MASTER COLLECTOR"),
        *("cm", "negotiator_missing", "Nobody negotiates", [corrected("DAEMON_LIST"), _RECONFIG]),
    ),
    "two_negotiators": Fault(
        lambda: configured("submit1", "DAEMON_LIST = $(DAEMON_LIST) NEGOTIATOR"),
        *("cm", "negotiator_rivalled", "2 negotiators"),
        [corrected("DAEMON_LIST", on="submit1"), typed("condor_reconfig", on="submit1")],
        job_runs=True,
    ),
    "startd_turned_off": Fault(
        lambda: turned_off("worker1", "STARTD"), "worker1", "daemon_down", "turned off", [_TURN_ON]
    ),
    "worker_without_a_startd": Fault(
        _worker_with("DAEMON_LIST = MASTER"),
        *("worker1", "not_in_pool", "runs no startd", [corrected("DAEMON_LIST"), _RECONFIG]),
    ),
    "few_descriptors": Fault(
        _few_descriptors,
        *("worker2", "descriptors_low", "startd"),
        [corrected("STARTD_MAX_FILE_DESCRIPTORS"), _RESTART],
        job_runs=True,
    ),
    "master_not_running": Fault(
        lambda: meanwhile("worker1", "systemctl stop condor", "systemctl start condor"),
        *("worker1", "daemon_down", "is not running", [_START]),
    ),
    "master_cannot_log": Fault(
        _worker_with("MASTER_LOG = /no/such/MasterLog"),
        *("worker1", "daemon_down", "/no/such"),
        [corrected("MASTER_LOG", called="Mend that"), _START],
    ),
    "startd_cannot_start": Fault(
        _startd_cannot_start,
        *("worker1", "daemon_crashing", "POLLING_INTERVAL"),
        [corrected("POLLING_INTERVAL", called="Mend what"), _RECONFIG, _TURN_ON, _A_MINUTE],
    ),
    "broken_settings": Fault(
        _worker_with("this is no setting"),
        *("worker1", "setting_unusable", "96-fault.config"),
        [corrected("this", called="Correct"), _START],
    ),
    "no_such_interface": Fault(
        _worker_with("NETWORK_INTERFACE = eth7"),
        *("worker1", "setting_unusable", "NETWORK_INTERFACE"),
        [corrected("NETWORK_INTERFACE", called="Correct"), _START],
    ),
    "port_taken": Fault(
        _port_taken,
        *("worker1", "port_taken", "nc (pid "),
        [done("Move that program", "systemctl stop squatter")],
    ),
    "wrong_collector_port": Fault(
        _worker_with("COLLECTOR_HOST = $(CONDOR_HOST):9628"),
        *("worker1", "collector_unreachable", "9628 refuses"),
        [corrected("COLLECTOR_HOST"), _RECONFIG],
    ),
    "misspelt_collector": Fault(
        _worker_with("CONDOR_HOST = cn.pool.test"),
        *("worker1", "name_unresolved", "cn.pool.test"),
        [corrected("CONDOR_HOST"), _RELOAD],
    ),
    "no_credentials": Fault(
        lambda: restarted("worker1", "", *_without(_TOKEN, _KEY)),
        *("worker1", "authentication_failed", "cannot authenticate"),
        [done("token", _RESTORE.format(_TOKEN)), _RELOAD],
    ),
    "no_cipher_in_common": Fault(
        _worker_with("SEC_DEFAULT_ENCRYPTION = NEVER"),
        *("worker1", "authentication_failed", "cannot authenticate"),
        [corrected("SEC_DEFAULT_ENCRYPTION", called="SEC_*_ENCRYPTION"), _RELOAD],
    ),
    "no_ip_version_in_common": Fault(
        lambda: _together(
            restarted("submit1", "ENABLE_IPV6 = False"), restarted("worker1", "ENABLE_IPV4 = False")
        ),
        *("worker1", "path_broken", "only IPv6", [corrected("ENABLE_IPV4"), _RESTART]),
    ),
    "slow_clock": Fault(
        lambda: _together(
            # Without a token, a daemon makes one for itself under this name.
            configured("cm", "ALLOW_DAEMON = $(ALLOW_DAEMON), condor@password"),
            meanwhile("worker1", *_without(_TOKEN)),
            restarted(
                "worker1", _NO_NEW_MASTER, _FAKE_TIME, "rm /etc/ld.so.preload /etc/faketimerc"
            ),
        ),
        *("worker1", "clock_skewed", "behind"),
        [done("keep this host's time", _TRUE_TIME)],
        echo="authentication_failed",
    ),
    "nameless_worker_denied": Fault(
        _nameless_worker,
        *("cm", "permission_denied", "hostname size = 0"),
        [done("/etc/hosts", "cat /root/kept > /etc/hosts"), _RECONFIG],
        echo="permission_denied",
    ),
    "wrong_interface": Fault(
        lambda: _second_interface("NETWORK_INTERFACE = 198.51.100.21"),
        *("worker1", "address_unusable", "NETWORK_INTERFACE = 198.51.100.21"),
        [done("NETWORK_INTERFACE", f"sed -i s/198.51.100/10.77.0/ {FAULTY_FILES}"), _RESTART],
    ),
    "wrong_private_network": Fault(
        lambda: _together(configured("submit1", _PRIVATE), _second_interface(_ON_THE_SIDE)),
        *("worker1", "address_unusable", "PRIVATE_NETWORK_INTERFACE = 198.51.100.21"),
        [corrected("PRIVATE_NETWORK_INTERFACE"), _RESTART],
    ),
    "wrong_forwarding_host": Fault(
        _worker_with("TCP_FORWARDING_HOST = 10.77.0.99"),
        *("worker1", "address_unusable", "TCP_FORWARDING_HOST = 10.77.0.99"),
        [corrected("TCP_FORWARDING_HOST"), _RESTART],
    ),
    "no_broker_behind_a_nat": Fault(
        lambda: _together(
            dropping("worker1", _FOR_THE_POOL),
            restarted("worker1", "CCB_ADDRESS = $(CONDOR_HOST):9628"),
        ),
        *("worker1", "ccb_unregistered", "9628"),
        [done("CCB_ADDRESS", f"sed -i s/9628/9618/ {FAULTY_FILES}"), _RECONFIG, played()],
    ),
    "child_collector_off": Fault(
        lambda: _together(child_collector(), turned_off("cm", "COLLECTOR1"), restarted("submit1")),
        *("cm", "daemon_down", "collector1", [_TURN_ON]),
        echo="collector_unreachable",
    ),
    "new_signing_key": Fault(
        lambda: restarted("cm", "", *_edited(f"/etc/condor/{_KEY}", "echo another")),
        *("cm", "authentication_failed", "signing key"),
        [done("signing key", f"cat /root/kept > /etc/condor/{_KEY}"), _RELOAD],
    ),
    "had_off_on_both": Fault(
        lambda: _together(
            had_standby(), turned_off("submit1", "HAD"), turned_off("cm", "HAD", "NEGOTIATOR")
        ),
        *("cm", "daemon_down", "had is in DAEMON_LIST", [_TURN_ON]),
    ),
}
ON_HTCONDOR_25 = {
    # Its master exits before it has a log, and only systemd has its words.
    "no_such_interface": FAULTS["no_such_interface"]._replace(
        finding="daemon_down", fix=[corrected("NETWORK_INTERFACE", called="Mend that"), _START]
    ),
    # The startd of 23 exits instead.
    "slots_broken": Fault(
        _worker_with("EXECUTE = /no/such/folder"),
        *("worker1", "not_in_pool", "no slot that works"),
        [corrected("EXECUTE", called="StartLog"), _RESTART],
    ),
}
# Ours writes its ad file again at once, and stock has no process for handoffs.
ONLY_STOCK = {
    "ad_file_deleted": Fault(
        lambda: without_ad_file("submit1"),
        *("submit1", "ad_file_wrong", "shared_port_ad"),
        [done("cleaners", "systemctl stop cleaner"), _RECONFIG],
    )
}
ONLY_OURS = {
    "handoffs_killed": Fault(
        lambda: meanwhile("worker1", "pkill -KILL -x poolnet-handoff; sleep 1", ":"),
        *("worker1", "daemon_crashing", "process for handoffs died", [_A_MINUTE]),
        job_runs=True,
    )
}
