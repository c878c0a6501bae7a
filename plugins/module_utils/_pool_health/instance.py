"""Chooses which HTCondor of a host the public modules look at."""

from __future__ import annotations

from .._condor.config import ConfigError
from .._condor.environment import follow_master
from .._node.errors import NodeError


def choose_instance(condor_config: str | None) -> None:
    path = (condor_config or "").strip()
    try:
        follow_master(path)
    except ConfigError as error:
        if not path:
            raise NodeError(str(error)) from None
        raise NodeError(
            f"condor_config: this account sees no file {path} on this host. In a role or a"
            " playbook of this collection, poolnet_condor_config sets it."
        ) from None
