"""Who the daemon runs as.

The supervisor keeps root as its real id, as stock does, so that it can still start stock; it acts
as the condor account. The process that reads from the network gives root up for good.
"""

from __future__ import annotations

import contextlib
import os
import pwd
import resource
from collections.abc import Iterator

from ..._condor.config import Config, ConfigError

_FEWEST_DESCRIPTORS = 64


def act_as_condor(config: Config) -> None:
    if os.getuid() != 0:
        return
    if ids := os.environ.get("CONDOR_IDS") or config.text("CONDOR_IDS"):
        user, _dot, group = ids.partition(".")
        if not (user.isdecimal() and group.isdecimal()):
            raise config.invalid("CONDOR_IDS", "UID.GID")
        act_as(int(user), int(group))
        return
    try:
        account = pwd.getpwnam("condor")
    except KeyError:
        raise ConfigError("there is no condor account, and CONDOR_IDS is not set") from None
    act_as(account.pw_uid, account.pw_gid)


def act_as(user: int, group: int) -> None:
    os.seteuid(0)
    try:
        groups = os.getgrouplist(pwd.getpwuid(user).pw_name, group)
    except KeyError:
        groups = [group]
    os.setgroups(groups)
    os.setegid(group)
    os.seteuid(user)


@contextlib.contextmanager
def as_root() -> Iterator[None]:
    """Be root for a moment, if we were started as root."""
    user, group = os.geteuid(), os.getegid()
    if os.getuid() == 0:
        os.seteuid(0)
        os.setegid(os.getgid())
    try:
        yield
    finally:
        os.setegid(group)
        os.seteuid(user)


def give_up_root() -> None:
    user, group = os.geteuid(), os.getegid()
    os.setresgid(group, group, group)
    os.setresuid(user, user, user)


def set_descriptor_limit(wanted: int) -> None:
    """Come as near to `wanted` as this process may. The hard limit is never lowered."""
    if wanted <= 0:
        return
    wanted = max(wanted, _FEWEST_DESCRIPTORS)
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with as_root():
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, max(wanted, hard)))
        except (ValueError, OSError, OverflowError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
