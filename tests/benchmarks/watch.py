"""What watching costs a node, the jobs and a collector; the report and discovery of 5,000 nodes."""

import argparse
import json
import tempfile
import time
from statistics import median

from lab import pool, short_jobs, watchers
from lab.playbooks import play
from lab.podman import shell, wait_for, write

from .health import collector_milliseconds
from .scale.ratio import ratio_row
from .table import Table

NODES, SLOTS, ROUNDS, CYCLES, TURNS = 5000, 20, 3, 5, 41
SOCKETS, JOBS_A_SECOND, SECONDS = 10_000, 10, 90
# Each socket has both its ends here, and each shadow has a listener. The lines are a real job's.
LOAD = f"""
import os, re, resource, socket, time
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
log = "/var/log/condor/ShadowLog"
runs = open(log).read().split("STARTING UP")[1:]
lines = next(each for each in runs if "STATUS 1" in each and "ACCEPTED" in each)
server, held = socket.create_server(("127.0.0.1", 0), backlog=100), []
for n in range({SOCKETS // 2}):
    held += [socket.create_connection(server.getsockname()), server.accept()[0]]
if os.fork():  # One process may not hold them all.
    os.wait()
    raise SystemExit
held.clear()
for n in range({SOCKETS}):
    held.append(socket.socket(socket.AF_UNIX)); held[-1].bind(f"\\0shadow_{{n}}"); held[-1].listen()
for n in range({JOBS_A_SECOND * (SECONDS + 60)}):
    text = re.sub(r"\\d\\d/\\d\\d/\\d\\d [\\d:]{{8}}", time.strftime("%D %T"), lines)
    open(log, "a").write(re.sub(r"\\(\\d+\\.\\d+\\)", f"(999.{{n}})", text) + "\\n")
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
    shell(
        "submit1",
        "systemd-run -q --collect --unit=load -p LimitNOFILE=infinity python3 /root/load.py",
    )
    time.sleep(20)
    sockets = int(shell("submit1", "ss -Htn | wc -l"))
    assert sockets >= SOCKETS
    nodes = {"worker1": "a worker", "submit1": f"a submit node with {sockets:,} sockets"}
    before = {name: watchers.usage(name)[0] for name in nodes}
    time.sleep(SECONDS)
    for name, label in nodes.items():
        seconds, megabytes = watchers.usage(name)
        figures = {"first": 100 * (seconds - before[name]) / SECONDS, "second": megabytes}
        table.row(f"% of a core, and resident MB, on {label}", figures, "{:.2f}")
    shell("submit1", "systemctl stop load")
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


PARTS = {"nodes": on_nodes, "throughput": throughput, "collector": at_the_collector}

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
