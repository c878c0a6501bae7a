"""The frame that the private actions share: variables, the pool, and errors."""

from __future__ import annotations

import abc
import functools
from typing import Any

from ansible.plugins.action import ActionBase

from ._memo import Memo
from ._pool import Pool
from ._variables import InputError, Variables

Result = dict[str, Any]


class PoolAction(ActionBase):
    """One that works on the controller alone."""

    _requires_connection = False
    _supports_check_mode = True
    task_vars: dict[str, Any]
    variables: Variables

    @abc.abstractmethod
    def act(self) -> Result: ...

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        host = str(self.task_vars["inventory_hostname"])
        self.variables = Variables(host, self.task_vars, self._templar.template)
        try:
            return self.act()
        except InputError as error:
            return {"failed": True, "msg": str(error)}

    @functools.cached_property
    def memo(self) -> Memo:
        # In a user's playbook, the inventory may change from one play to the next.
        return Memo(self.task_vars.get("__poolnet_memo") or self._task.get_play()._uuid)  # noqa: SLF001

    @functools.cached_property
    def pool(self) -> Pool:
        return Pool(self.variables, self.task_vars["groups"], self.variables_of, self.memo)

    def own_kinds(self) -> list[str]:
        if kinds := self.pool.kinds_of(self.variables):
            return kinds
        raise InputError(
            f"{self.variables.host} is in none of the pool's groups. Add it to one, or see"
            " poolnet_worker_group and its like."
        )

    def variables_of(self, host: str) -> Variables:
        """Another host's, as a task of this play would see them there."""
        source = self.task_vars["hostvars"].raw_get(host) | self._play_variables

        def template(value: object) -> object:
            return self._templar.copy_with_new_env(available_variables=source).template(value)

        return Variables(host, source, template)

    def results_of(self, host: str, *names: str) -> list[Result]:
        """What another host has registered under each name."""
        known = self.task_vars["hostvars"].raw_get(host)
        return [known.get(name, {}) for name in names]

    @functools.cached_property
    def _play_variables(self) -> dict[str, object]:
        names = (*self._task.get_play().get_vars(), *self._task.get_vars(), "hostvars")
        return {name: self.task_vars[name] for name in names}
