"""Has a running HTCondor reread its settings, and waits until it has."""

from __future__ import annotations

import signal
import time

from ._condor.config import Config
from ._condor.layout import daemon_list, fronts_collector, master_config, named_collectors
from ._condor.master import find_master, would_change_sharing
from ._condor.our_files import RECONFIGURE_DUE
from ._condor.waiting_edits import require_no_waiting_edits
from ._node.changes import store
from ._probe.local import outside_targets, running_targets
from ._probe.prober import ANSWERED, SILENT, Result, Target, probe

_PATIENCE = 120
BLIND_WAIT = 2  # where no answer can tell


def reconfigure_if_due(patience: float = _PATIENCE) -> None:
    """A reconfig stalls some daemons for many seconds, and this waits for them."""
    if not RECONFIGURE_DUE.exists():
        return
    # A master that cannot parse its settings exits, and its jobs with it: this raises first.
    config = master_config()
    master = find_master(config)
    if config and master:
        require_no_waiting_edits()
        if would_change_sharing(master, config):
            return
        master.send(signal.SIGHUP)
        wait_until_reread(config, patience)
    store(RECONFIGURE_DUE, None)


def wait_until_reread(config: Config, patience: float) -> list[Result]:
    targets = running_targets(config) + outside_targets(config)
    ask_twice([each for each in targets if each.daemon == "master"], patience)
    results = ask_twice(targets, patience)
    if "COLLECTOR" in daemon_list(config) and _calls_a_collector(config):
        # That comes a second later, and blocks for 20 s if the one that it calls is calling too.
        time.sleep(BLIND_WAIT)
        results = ask_twice(targets, patience)
    if not any(each.outcome == ANSWERED for each in results):
        time.sleep(BLIND_WAIT)
    return results


def _calls_a_collector(config: Config) -> bool:
    """After a reconfig a collector calls the pool's others, and itself if it has its own port."""
    return len(named_collectors(config)) > 1 or not fronts_collector(config)


def ask_twice(targets: list[Target], patience: float) -> list[Result]:
    """A daemon takes signals between commands, so its second answer comes after our signal."""
    first = probe(targets, patience)
    return first if any(each.outcome == SILENT for each in first) else probe(targets, patience)
