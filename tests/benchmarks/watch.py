"""What watching costs a node, the jobs and a collector; the report and discovery of 5,000 nodes."""

import argparse
import json
import os
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean, median

from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.watcher.probes import (
    IN_THE_LARGEST,
)
from lab import black_holes, pool, short_jobs, watchers
from lab.playbooks import play
from lab.podman import shell, wait_for, write

from .health import collector_milliseconds
from .scale.ratio import ratio_row
from .table import Table

NODES, SLOTS, ROUNDS, CYCLES, TURNS = 5000, 20, 3, 5, 41
JOURNAL = "/var/spool/condor/load.log"  # The watcher goes by the master's settings.
SOCKETS, JOBS_A_SECOND, SECONDS = 10_000, 10, 90
BETWEEN_PROBES = IN_THE_LARGEST[0]
# Each socket has both its ends here, and each shadow has a listener. The lines are a real job's.
LOAD = f"""
import os, re, resource, socket, time
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
journal = open("/var/spool/condor/job_queue.log").read()
job = re.findall(r"(?m)^102 (\\d+\\.\\d+)", journal)[-1]
lines = "".join(re.findall(rf"(?m)^10\\d {{job}}\\b.*\\n", journal))
start, end = re.match(r"(?s)(.*?JobCurrentStartExecutingDate.*?\\n)(.*)", lines).groups()
def log(text, n):
    text = re.sub(r"\\b1\\d{{9}}\\b", str(int(time.time())), text.replace(job, f"999.{{n}}"))
    open("{JOURNAL}", "a").write(re.sub(r"@worker\\d", f"@n{{n % 500}}", text))
server, held = socket.create_server(("127.0.0.1", 0), backlog=100), []
for n in range({SOCKETS // 2}):
    held += [socket.create_connection(server.getsockname()), server.accept()[0]]
if os.fork():  # One process may not hold them all.
    os.wait()
    raise SystemExit
held.clear()
for n in range({SOCKETS}):
    held.append(socket.socket(socket.AF_UNIX)); held[-1].bind(f"\\0shadow_{{n}}"); held[-1].listen()
for n in range({SOCKETS}):
    log(start, n)
for n in range({JOBS_A_SECOND * (SECONDS + 120)}):
    log(end, n); log(start, {SOCKETS} + n)
    time.sleep({1 / JOBS_A_SECOND})
"""
# They are never called: no job is idle. The addresses are set aside for benchmarks.
ADS = r"""
import re, subprocess, sys
slot, count, slots, command = sys.stdin.read(), *map(int, sys.argv[1:3]), sys.argv[3]
ads = []
for n in range(count):
    own = slot.replace("worker1", f"n{n}").replace("10.77.0.21", f"198.18.{n // 250}.{n % 250 + 1}")
    own = own.replace("+[fd77--21]-9618", "")
    for s in range(1, slots + 1):
        ads.append(own.replace("slot1@", f"slot{s}@").replace("SlotID = 1", f"SlotID = {s}"))
tool, text = ["condor_advertise", "-multiple", command], "\n\n".join(ads)
subprocess.run(tool, input=text, text=True, check=True, stdout=subprocess.DEVNULL)
"""
# The kernel samples its time at each tick, so the probes must not keep step with those.
KNOCK = """
import random, sys, time
sys.path.insert(0, "/usr/local/bin/poolnet-health")
from poolnet._probe.half_open import Address, knock
began, rate = time.monotonic(), int(sys.argv[1])
for step in range(1000):
    due = (step + 1) * rate // 100 - step * rate // 100
    answers = knock([Address("10.77.0.10", 9618)] * due, 1)
    assert all(each.outcome == "answered" for each in answers)
    time.sleep(max(0, began + (step + random.random()) / 100 - time.monotonic()))
"""
CALL = """
import subprocess, time
for _ in range(20):
    time.sleep(0.4)
    began = time.monotonic()
    subprocess.run(["condor_status", "-collector"], check=True, capture_output=True)
    print(1000 * (time.monotonic() - began))
"""
FEW = "MyType,Name,Machine,MyAddress,StartdIpAddr,OpSys,SlotID,MyCurrentTime"
FEW += ",PoolnetTime,PoolnetSummary"


def advertise(ad, slots=1, command="UPDATE_STARTD_AD", nodes=NODES):
    write("cm", "/root/ads.py", ADS)
    shell("cm", f"python3 /root/ads.py {nodes} {slots} {command}; sleep 0.1", stdin=ad)


def ad_of_worker1(*options):
    own = "-constraint 'Machine == \"worker1.pool.test\" && DynamicSlot =!= true'"
    return shell("cm", f"condor_status -long {own} {' '.join(options)}")


def on_nodes(table):
    short_jobs.start(at_once=2)
    time.sleep(5)
    write("submit1", "/root/load.py", LOAD)
    write("submit1", "/etc/condor/config.d/20-load.config", f"MASTER.JOB_QUEUE_LOG = {JOURNAL}\n")
    shell("submit1", f"touch {JOURNAL}; condor_reconfig; systemctl restart {watchers.UNIT}")
    gated = {"pool_watch_gate": True, "pool_watch_needs": black_holes.NEEDS}
    black_holes.serve()
    play("site.yml", "--tags=watch", "--limit=worker2", **gated)
    shell(
        "submit1",
        "systemd-run -q --collect --unit=load -p LimitNOFILE=infinity python3 /root/load.py",
    )
    time.sleep(45)
    sockets = int(shell("submit1", "ss -Htn | wc -l"))
    assert sockets >= SOCKETS
    nodes = {"worker1": "a worker", "worker2": "a worker with the gate and a URL"}
    nodes["submit1"] = f"a submit node with {sockets:,} sockets"
    before = {name: watchers.usage(name)[0] for name in nodes}
    time.sleep(SECONDS)
    for name, label in nodes.items():
        seconds, megabytes = watchers.usage(name)
        figures = {"first": 100 * (seconds - before[name]) / SECONDS, "second": megabytes}
        table.row(f"% of a core, and MB, on {label}", figures, "{:.2f}")
    told = watchers.asked("submit1", "history --since 90s")["costs"]
    assert told["core_hours_run"] > SOCKETS * 30 / 3600  # The watcher has followed those jobs.
    shell("submit1", "systemctl stop load; rm /etc/condor/config.d/20-load.config; condor_reconfig")
    short_jobs.stop()


def throughput(table):
    def finished_with(state):
        for node in pool.POOL:
            shell(node.name, f"systemctl {state} {watchers.UNIT}")
        time.sleep(4)
        before = short_jobs.so_far().finished
        time.sleep(20)
        return short_jobs.so_far().finished - before

    short_jobs.start(at_once=5)
    rounds = [(finished_with("stop"), finished_with("start")) for _ in range(ROUNDS)]
    without, watched = map(sum, zip(*rounds))
    ratio_row(table, "short jobs finished: watched / not", watched, without)
    short_jobs.stop()


def probes(table):
    """The nodes share one kernel, so the server's packets get a core of their own."""
    servers_core, callers_core = sorted(os.sched_getaffinity(0))[:2]
    # The far end of each node's cable hands what that node sends to the other's core.
    for node, core in (("worker1", servers_core), ("cm", callers_core)):
        cable = socket.if_indextoname(int(shell(node, "cat /sys/class/net/eth0/iflink")))
        for queue in Path("/sys/class/net", cable, "queues").glob("rx-*"):
            (queue / "rps_cpus").write_text(f"{1 << core:x}")

    def packet_seconds():
        line = Path("/proc/stat").read_text().partition(f"cpu{servers_core} ")[2]
        return sum(map(int, line.split()[5:7])) / os.sysconf("SC_CLK_TCK")

    def turn(rate):
        knock = f"taskset -c {callers_core} python3 - {rate}"
        # An idle core has no ticks, at which the kernel samples its time.
        spin = f"taskset -c {servers_core} chrt --idle 0 timeout 10 sh -c 'while :; do :; done'"
        with ThreadPoolExecutor() as threads:
            before = packet_seconds()
            knocking = threads.submit(shell, "worker1", knock, stdin=KNOCK)
            threads.submit(shell, "cm", spin, check=False)
            waits = shell("submit1", "python3", stdin=CALL)
        knocking.result()
        return 100 * (packet_seconds() - before) / 10, median(map(float, waits.split()))

    turns = [(turn(0), turn(NODES // BETWEEN_PROBES)) for _ in range(5)]
    share = mean(probed[0] - quiet[0] for quiet, probed in turns)
    table.row("% of a server's core for 5,000 workers' probes", {"figure": share}, "{:.2f}")
    quiet, probed = (median(each[n][1] for each in turns) for n in (0, 1))
    ratio_row(table, "ms for condor_status: under those probes / not", probed, quiet)


def cost(work):
    before = collector_milliseconds()
    work()
    shell("cm", "condor_status -collector")  # It has then read all that was sent.
    return collector_milliseconds() - before


def update_cost(ad, nodes):
    """In ms. No query worker takes part, so the kernel's finer count will do."""

    def spent():
        return int(shell("cm", "cat /proc/$(pgrep -ox condor_collecto)/schedstat").split()[0]) / 1e6

    advertise(ad, nodes=nodes)  # An update also frees the ad before it, so that must be its like.
    before = spent()
    advertise(ad, nodes=nodes)
    return spent() - before


def negotiate():
    """As many cycles as five minutes have by default. No job is idle."""
    log = "/var/log/condor/NegotiatorLog"
    finished = f"$(grep -c 'Finished Negotiation Cycle' {log})"
    shell("cm", f": > {log}; condor_on -negotiator")
    shell("cm", f"until [ {finished} -ge {CYCLES} ]; do sleep 0.1; done; condor_off -negotiator")


def at_the_collector(table):
    shell("cm", "condor_off -negotiator")
    wait_for("the watcher's summary", lambda: "PoolnetSummary" in ad_of_worker1())
    calm = ad_of_worker1()
    shell("worker1", "sysctl -qw net.core.somaxconn=128")
    wait_for("the fault in its summary", lambda: "backlog_capped" in ad_of_worker1(), 300)
    troubled = ad_of_worker1()
    bare = "\n".join(each for each in calm.splitlines() if not each.startswith("Poolnet"))

    master = ad_of_worker1("-master")
    for server in ("cm", "submit1"):  # They would ask why the negotiator comes and goes.
        shell(server, f"systemctl stop {watchers.UNIT}")
    advertise(bare)
    advertise(master, command="UPDATE_MASTER_AD")
    rest = cost(lambda: advertise(master, command="UPDATE_MASTER_AD")) + cost(negotiate)
    # The machine's speed varies by more than the difference, so the turns are short and many.
    turns = [[update_cost(ad, NODES // 10) for ad in (bare, calm, troubled)] for _ in range(TURNS)]
    without = 10 * median(each[0] for each in turns)
    with_calm, with_fault = (without * median(x[n] / x[0] for x in turns) for n in (1, 2))
    # One worker in 400 diagnoses with the collector and sends an update of its own.
    diagnose = f"for n in $(seq {NODES // 400}); do poolnet-health & done > /dev/null; wait"
    with_fault += cost(lambda: shell("worker1", diagnose)) + update_cost(troubled, NODES // 400)
    for label, more in (("5,000 slot updates", 0), ("those, the masters' and 5 cycles", rest)):
        title = f"collector's ms for {label}: watched / not"
        ratio_row(table, title, with_calm + more, without + more)
        ratio_row(table, "the same when all see one fault", with_fault + more, without + more)
    advertise(troubled)
    timed(
        table,
        "poolnet-health pool",
        lambda: pool_size(json.loads(shell("cm", "poolnet-health pool --json || true"))),
    )
    with tempfile.TemporaryDirectory() as folder:
        options = {"pool_health_report_folder": folder, "pool_health_fail_on": "never"}
        timed(
            table,
            "health.yml from the collector",
            lambda: play("playbooks/health.yml", pool_health_source="collector", **options),
        )
        advertise(ad_of_worker1("-attributes", FEW), SLOTS)
        assert int(shell("cm", "condor_status -af SlotID | wc -l")) >= NODES * SLOTS
        file = f"{folder}/inventory.yml"
        run = timed(
            table,
            "discover.yml, 100,000 slots",
            lambda: play("playbooks/discover.yml", poolnet_inventory_file=file),
        )
        assert f"{NODES + 2:,} workers" in run.output
    timed(
        table,
        "poolnet-health pool, 100,000 slots",
        lambda: shell("cm", "poolnet-health pool || true"),
    )


def pool_size(report):
    assert len(report["hosts"]) > NODES


def timed(table, label, work):
    started = time.monotonic()
    result = work()
    table.row(f"s for 5,000 nodes: {label}", {"figure": time.monotonic() - started}, "{:.1f}")
    return result


PARTS = {
    "nodes": on_nodes,
    "throughput": throughput,
    "probes": probes,
    "collector": at_the_collector,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.watch", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    chosen, figures = parser.parse_args().only, Table(["first", "second", "figure"])
    try:
        pool.up()
        play("site.yml", "--tags=watch")
        for name in chosen:
            PARTS[name](figures)
    finally:
        pool.down()
