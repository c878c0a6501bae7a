"""What the firewall role's first run costs on each back end, as the peers grow tenfold."""

import time

from lab import bare, pool
from lab.firewalls import RELOAD, SITE_CHAIN, start_firewall

from .scale.ratio import ratio_row
from .table import Table


def first_run(firewall, peers):
    bare.new_node()
    start_firewall(bare.NODE, firewall)
    chain = SITE_CHAIN if firewall == "nftables" else ""
    started = time.monotonic()
    run = bare.deploy(*bare.scattered(peers), pool_firewall_chain=chain)
    seconds = time.monotonic() - started
    assert (run.status, bare.admitted()) == (0, [bare.PEER]), run.output
    return seconds


def main():
    table = Table(["first", "second", "figure"])
    for firewall in RELOAD:
        seconds = [first_run(firewall, peers) for peers in (5000, 500)]
        ratio_row(table, f"{firewall}, s: 5,000 peers / 500", *seconds)


if __name__ == "__main__":
    try:
        bare.up()
        main()
    finally:
        pool.down()
