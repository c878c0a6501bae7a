"""The measurements. Each takes running daemons, and gives raw figures for each."""

import os
import signal
import socket
import time
from typing import NamedTuple

from daemon.rig.node import Node
from daemon.rig.processes import cpu_seconds, eventually
from daemon.rig.wire import AUTHENTICATE, request

from .contender import STOCK, outcome_of

ROUNDS = 11
CROWD = 10_000
SOAK_STEPS = 10
SCHEDD = "schedd_27324_e243"
CALLER = "SHADOW <192.0.2.7:9618?addrs=192.0.2.7-9618&alias=submit.test&noUDP&sock=shadow_1_ab_2>"
TO_SCHEDD = request(SCHEDD, caller=CALLER, deadline=20) + AUTHENTICATE


class Stall(NamedTuple):
    lost: int
    bystander_ms: float
    log_lines: int


class Start(NamedTuple):
    ad_ms: float
    ad_cpu_ms: float
    handoff_ms: float


class Crowded(NamedTuple):
    cpu: list[float]
    cpu_alone: list[float]
    mebibytes: float


def start(name, python):
    """Time two starts under a master: one up to the ad file, one up to the first handoff."""
    with Node(python) as node:
        node.spawn_as_master_does(stock=name == STOCK)
        started, forking = time.monotonic(), cpu_seconds(node.process.pid)
        while not node.ad_file.exists():
            assert time.monotonic() < started + 60, node.log
            time.sleep(0.0005)
        ad = time.monotonic() - started
        os.killpg(node.process.pid, signal.SIGKILL)
        usage = os.wait4(node.process.pid, 0)[2]  # includes the programs that it ran
    with Node(python) as node:
        schedd = node.endpoint(SCHEDD)
        node.spawn_as_master_does(stock=name == STOCK)
        started = time.monotonic()
        node.connect(TO_SCHEDD)
        schedd.receive().close()
        handoff = time.monotonic() - started
        assert node.is_stock == (name == STOCK)
    return Start(ad * 1000, (usage.ru_utime + usage.ru_stime - forking) * 1000, handoff * 1000)


def cpu_rounds(daemons, opening, count, at_once):
    """Microseconds of CPU for a handoff, in rounds that take the daemons in turn."""
    rounds = {daemon.name: [] for daemon in daemons}
    for daemon in daemons:
        daemon.hand_off(opening, count // 10, at_once)
    for _ in range(ROUNDS):
        for daemon in daemons:
            rounds[daemon.name].append(daemon.hand_off(opening, count, at_once))
    return rounds


def crowded(daemon, twin):
    """Hold half-sent requests on one daemon, and take turns with an uncrowded twin."""
    before = daemon.descriptors()
    crowd = []
    for held in range(1000, CROWD + 1, 1000):  # in steps that fit the listen queue
        while len(crowd) < held:
            crowd.append(socket.create_connection(("127.0.0.1", daemon.port)))
            crowd[-1].sendall(TO_SCHEDD[:20])
        eventually(lambda: daemon.descriptors() >= before + len(crowd), 60)
    count = 300 if daemon.name == STOCK else 3000
    rounds = [
        (daemon.hand_off(TO_SCHEDD, count, 64), twin.hand_off(TO_SCHEDD, 3000, 64))
        for _ in range(ROUNDS)
    ]
    twin.kill()  # It would share pages with the other, and so lower its PSS.
    assert daemon.descriptors() >= before + CROWD
    mebibytes = daemon.mebibytes()
    for client in crowd:
        client.close()
    return Crowded(*map(list, zip(*rounds)), mebibytes)


def stall(daemon):
    stopped = daemon.serve("collector", backlog=128)
    lines = daemon.log.count("\n")
    stopped.send_signal(signal.SIGSTOP)
    crowd = daemon.load(request("collector", deadline=60), CROWD, CROWD)
    bystanders = daemon.load(TO_SCHEDD, 1000, 1000, rate=200)
    time.sleep(5)
    stopped.send_signal(signal.SIGCONT)
    held, others = outcome_of(crowd), outcome_of(bystanders)
    if daemon.name != STOCK:
        eventually(lambda: "free again" in daemon.log)
    lost = CROWD + 1000 - held.answered - others.answered
    return Stall(lost, others.median_wait * 1000, daemon.log.count("\n") - lines)


def reloads_and_upgrades(daemon):
    load = daemon.load(TO_SCHEDD, 120_000, 5000, rate=1000)
    for turn in range(10):
        time.sleep(0.2)
        # A new default endpoint makes ours start a new worker, which is the harder case.
        settings = {"SHARED_PORT_DEFAULT_ID": f"default_{turn}"}
        if daemon.name == STOCK:
            daemon.reload("About to update statistics", **settings)
            daemon.process.terminate()  # Stock is upgraded by a restart; this one has no delay.
            daemon.process.wait()
            daemon.start(stock=True)
        else:
            daemon.reload(**settings)
            daemon.upgrade(f"9.{turn}")
    load.terminate()
    return outcome_of(load)


def crash_gap(daemon):
    """The longest that a client waits, in milliseconds, when it calls as the worker is killed."""
    waits = []
    for _ in range(4):  # One more would be a crash loop.
        (worker,) = daemon.workers
        started = time.monotonic()
        os.kill(worker, signal.SIGKILL)
        assert daemon.connect(TO_SCHEDD).recv(1) == b"!"
        waits.append((time.monotonic() - started) * 1000)
        time.sleep(0.5)
    return max(waits)


def lost_with_the_worker(daemon):
    """How many of a stopped endpoint's clients are lost when the worker that holds them dies."""
    stopped = daemon.serve("collector", backlog=128)
    stopped.send_signal(signal.SIGSTOP)
    crowd = daemon.load(request("collector", deadline=60), CROWD, CROWD)
    time.sleep(5)
    os.kill(*daemon.workers, signal.SIGKILL)
    eventually(lambda: "died with signal" in daemon.log)
    stopped.send_signal(signal.SIGCONT)
    return CROWD - outcome_of(crowd).answered


def soak(daemon, count):
    """Descriptors and memory at rest after each step."""
    samples = []
    for _ in range(SOAK_STEPS):
        daemon.hand_off(TO_SCHEDD, count // SOAK_STEPS, 64)
        time.sleep(1.1)
        samples.append((daemon.descriptors(), daemon.mebibytes()))
    return samples
