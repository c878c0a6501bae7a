"""What the private actions share: the host's variables and account, the pool, and errors."""

from __future__ import annotations

import abc
import copy
import functools
from collections.abc import Mapping

from ansible.errors import AnsibleConnectionFailure

from ...module_utils._text import printable
from .._errors import HostError, InputError
from .._inventory.members_file import read_members
from .._inventory.pool import Pool, kinds_of
from .._inventory.variables import Variables
from .._run.cache import Cache
from .._run.journal import Account, account_of
from .internals import InternalsAction, TaskVars

SKIPPED_CHECK = (
    "The check of the inventory was skipped. Use --tags, not --start-at-task, and do not skip the"
    " tag always."
)


class PoolAction(InternalsAction):
    """One that works on the controller alone."""

    _requires_connection = False

    @abc.abstractmethod
    def act(self) -> Mapping[str, object]: ...

    def run(self, tmp: str | None = None, task_vars: TaskVars | None = None) -> dict[str, object]:
        super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        self.host = str(self.task_vars["inventory_hostname"])
        self.given = Variables(self.host, self.task_vars, self._templar.template)
        self.arguments, self.is_check = self._task.args, bool(self._task.check_mode)
        if not (account := self.open_account()):
            return {"failed": True, "msg": SKIPPED_CHECK}
        self.account, before = account, copy.deepcopy(account)
        try:
            return dict(self.act())
        except (InputError, HostError) as error:
            message = f"{self.host}: {error}" if isinstance(error, HostError) else str(error)
            account.failure = message.removeprefix(f"{self.host}: ")
            return {"failed": True, "msg": message}
        except Exception as error:
            account.is_unreachable = isinstance(error, AnsibleConnectionFailure)
            if not (account.is_unreachable and self._task.ignore_unreachable):
                account.failure = printable(str(error)) or type(error).__name__
            raise
        finally:
            if account != before:
                account.save(self.host)

    def open_account(self) -> Account | None:
        return account_of(self.host)

    @functools.cached_property
    def cache(self) -> Cache:
        return Cache(self.account.run)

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
        source = self.raw_variables_of(host)

        def template(value: object) -> object:
            return self._templar.copy_with_new_env(available_variables=source).template(value)

        return Variables(host, source, template)
