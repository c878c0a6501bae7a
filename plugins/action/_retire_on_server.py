"""Has a server let go of the workers that have stopped or died, and says which must stay."""

from __future__ import annotations

import time

from ..module_utils._condor.layout import DEFAULT_PORT
from ..module_utils._drain.interface import Leaver
from ..module_utils._text import name_a_few
from ..plugin_utils._addresses import is_name
from ..plugin_utils._drain_action import DrainAction
from ..plugin_utils._internals import registered
from ..plugin_utils._retirement import networks_of_their_own, single_addresses
from ..plugin_utils._values import hosts
from ..plugin_utils._variables import Variables


class ActionModule(DrainAction):
    def act(self, given: Variables) -> dict[str, object]:
        chosen = registered(self.task_vars, "localhost", self._task.args["checked"])["retiring"]
        names = self._task.args["workers"]
        results = {host: [registered(self.task_vars, host, n) for n in names] for host in chosen}
        dead = [host for host, its in results.items() if its[0].get("unreachable")]
        gone = [host for host, its in results.items() if host in dead or its[-1].get("is_stopped")]
        networks = networks_of_their_own(gone, self.pool)
        request = self.request("let_go")
        request["leavers"] = {host: self._leaver(host, networks[host]) for host in gone}
        left = self.repeat(
            request, lambda result: not result["busy"], time.time() + given.poolnet_drain_timeout
        )
        if left["busy"] and given.poolnet_retire_evict:
            self.notes.append(
                f"Jobs count as running on {name_a_few(left['busy'], 5)} until their lease ends."
                " HTCondor then runs them again elsewhere."
            )
        reasons = {
            "its jobs have not ended, or a step failed there": set(chosen) - set(gone),
            "HTCondor still answers there, though Ansible may not reach it": left["answering"],
            "jobs from here count as running there until their lease ends. Run again then, or set"
            " poolnet_retire_evict": [] if given.poolnet_retire_evict else left["busy"],
        }
        staying = {host for its in reasons.values() for host in its}
        if presumed_dead := [host for host in dead if host not in staying]:
            self.notes.append(f"Taken for dead: {name_a_few(presumed_dead, 5)}.")
        if shared := [host for host in gone if not networks[host]]:
            self.notes.append(f"Other hosts have the addresses of {name_a_few(shared, 5)}.")
        return {
            "leaving": [each for host in gone if host not in staying for each in networks[host]],
            "staying": [
                f"{name_a_few(sorted(its), 5)}: {why}." for why, its in reasons.items() if its
            ],
        }

    def _leaver(self, host: str, networks: list[str]) -> Leaver:
        variables = self.variables_of(host)
        written = [
            *(variables.poolnet_addresses or ()),
            *(variables.read("ansible_host", hosts) or ()),
        ]
        return Leaver(
            names=[host.lower(), *filter(is_name, written)],
            addresses=single_addresses(networks),
            port=variables.poolnet_port or DEFAULT_PORT,
        )
