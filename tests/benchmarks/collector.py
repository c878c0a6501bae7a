"""The top collector's CPU for an update that it takes itself, and for one that a child forwards."""

from statistics import median

from lab import pool
from lab.cures import reports_to
from lab.playbooks import play
from lab.podman import shell, write

from .scale.ratio import ratio_row
from .table import Table

ROUNDS, UPDATES = 5, 100
# Each is a new process, and so logs in afresh, as a worker does that has just started.
SEND = (
    f"for n in $(seq {UPDATES}); do condor_advertise -pool '{{}}' UPDATE_STARTD_AD /root/ad; done"
)
TOP = "cut -d' ' -f1 /proc/$(pgrep -ox condor_collecto)/schedstat"


def milliseconds_for_each(collector):
    before = int(shell("cm", TOP))
    shell("worker1", SEND.format(collector))
    return (int(shell("cm", TOP)) - before) / 1e6 / UPDATES


def main():
    play("site.yml", "--tags=collector", pool_collector_children=1)
    shell("cm", "condor_off -negotiator")  # Its queries are no updates.
    slot = shell("worker1", "condor_status -long -limit 1")
    write("worker1", "/root/ad", f'{slot}\nName = "bench@worker1.pool.test"\n')
    ways = ("cm.pool.test", reports_to("worker1"))
    rounds = [list(map(milliseconds_for_each, ways)) for _ in range(ROUNDS)]
    label = "top collector's ms for an update: direct / through a child"
    ratio_row(Table(["first", "second", "figure"]), label, *map(median, zip(*rounds)))


if __name__ == "__main__":
    try:
        pool.up()
        main()
    finally:
        pool.down()
