"""Hands one step of the collectors' layout to the module of the same name."""

from __future__ import annotations

from collections.abc import Mapping

from ..module_utils._pool_collector.interface import (
    BROKER,
    Request,
    Result,
    child_endpoint,
    is_wanted,
)
from ..module_utils._text import name_a_few
from ..plugin_utils._children import child_of, possible_children
from ..plugin_utils._internals import registered
from ..plugin_utils._node_action import NodeAction
from ..plugin_utils._variables import Variables


class ActionModule(NodeAction):
    def act(self, given: Variables) -> Mapping[str, object]:
        step, kinds = self._task.args["step"], self.own_kinds()
        is_manager = "central_manager" in kinds
        if is_manager != (step in {"provide", "settle"}):
            return {"is_manager": is_manager}
        request = Request(
            condor_config=given.poolnet_condor_config,
            step=step,
            endpoints=[],
            needed={},
            query_workers=None,
            ad_lifetime=None,
            update_interval=None,
            pool_size=given.poolnet_pool_size or self.whole_pool.size,
        )
        if self._task.args["state"] == "present":
            # What concerns both ends may have been set for the central managers alone.
            managers = self.whole_pool.members["central_manager"]
            is_own = is_manager or not managers
            first = given if is_own else self.whole_pool.variables_of(managers[0])
            children = given.pool_collector_children or first.pool_collector_children
            request["ad_lifetime"] = (
                given.pool_collector_ad_lifetime or first.pool_collector_ad_lifetime
            )
            request["update_interval"] = given.pool_collector_update_interval
            if is_manager:
                request["query_workers"] = given.pool_collector_query_workers
                request["endpoints"] = [child_endpoint(n + 1) for n in range(children)]
                request["endpoints"] += [BROKER] * self.whole_pool.has_a_brokered_worker()
            elif kinds == ["worker"]:
                request["endpoints"] = [child_of(self.host, children)] if children else []
                request["endpoints"] += [BROKER] * given.pool_collector_ccb
        if not is_wanted(request) and (step == "provide" or not self._task.args["may_be_set_up"]):
            return {"has_broker": False}
        if step == "provide" and self._task.check_mode:
            return {}  # The last step shows it all.
        return self._settle(request) if step == "settle" else self._take(request)

    def _settle(self, request: Request) -> Result:
        found = self._take({**request, "step": "survey"})
        if surplus := set(found["present"]) - set(request["endpoints"]):
            request["needed"] = self._users_of(surplus)
        return self._take(request) if is_wanted(request) or found["is_set_up"] else found

    def _users_of(self, endpoints: set[str]) -> dict[str, str]:
        """A worker that this run has not seen to may be using whatever it was ever given."""
        users: dict[str, list[str]] = {}
        in_inventory = set(self.pool.members["worker"])
        for host in self.whole_pool.plain_workers():
            names = self._task.args["workers"] if host in in_inventory else []
            results = [registered(self.task_vars, host, name) for name in names]
            told = [each["has_broker"] for each in results if "has_broker" in each]
            uses = {BROKER} if told and told[-1] else set()
            for each in endpoints & (uses if told else {BROKER, *possible_children(host)}):
                users.setdefault(each, []).append(host)
        return {each: name_a_few(hosts, 5) for each, hosts in users.items()}

    def _take(self, request: Request) -> Result:
        return self.converge("_pool_collector", request, Result)
