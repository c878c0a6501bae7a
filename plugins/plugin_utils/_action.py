"""What the private actions share: their arguments, the pool, and errors."""

from __future__ import annotations

import abc
import functools
from collections.abc import Mapping

from ._cache import Cache
from ._internals import InternalsAction, TaskVars
from ._members import read_members
from ._pool import Pool, kinds_of
from ._variables import InputError, Variables


class PoolAction(InternalsAction):
    """One that works on the controller alone."""

    _requires_connection = False

    @abc.abstractmethod
    def act(self, given: Variables) -> Mapping[str, object]:
        """`given` reads the task's arguments that are named after our variables."""

    def run(self, tmp: str | None = None, task_vars: TaskVars | None = None) -> dict[str, object]:
        super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        self.host = str(self.task_vars["inventory_hostname"])
        self.given = Variables(self.host, self._task.args)
        try:
            return dict(self.act(self.given))
        except InputError as error:
            return {"failed": True, "msg": str(error)}

    @functools.cached_property
    def cache(self) -> Cache:
        # Variables may change between a user's tasks, but not after our own preflight.
        return Cache("preflight" if self.task_vars.get("__poolnet_checked") else self.task_id())

    @functools.cached_property
    def pool(self) -> Pool:
        return Pool(self.given, self.task_vars["groups"], self.variables_of, self.cache)

    @functools.cached_property
    def whole_pool(self) -> Pool:
        """For what must not depend on how much of the pool the inventory holds."""
        file = self.given.poolnet_members_file
        return read_members(file, self.host, self.cache) if file else self.pool

    def own_kinds(self) -> list[str]:
        if kinds := kinds_of(self.task_vars, self.pool.group_names):
            return kinds
        raise InputError(
            f"{self.host} is in none of the pool's groups. Add it to one, or see"
            " poolnet_worker_group and its like."
        )

    def variables_of(self, host: str) -> Variables:
        """For what a task's arguments cannot hold: another host's variables."""
        source = self.raw_variables_of(host)

        def template(value: object) -> object:
            return self._templar.copy_with_new_env(available_variables=source).template(value)

        return Variables(host, source, template)
