"""The pool's hosts by kind, and who must be able to call whom. That is linear in the workers."""

from __future__ import annotations

KINDS = ("worker", "submit", "central_manager")  # in the order of a rollout
KIND_THAT_RUNS = {"schedd": "submit", "collector": "central_manager"}

Members = dict[str, list[str]]  # the hosts of each kind


def all_hosts(members: Members) -> dict[str, str]:
    """Each host with its kind, in the order of a rollout. Of several kinds, the last counts."""
    kinds = {host: kind for kind in KINDS for host in members[kind]}
    return dict(sorted(kinds.items(), key=lambda pair: KINDS.index(pair[1])))


def servers_of(members: Members) -> list[str]:
    return list(dict.fromkeys([*members["central_manager"], *members["submit"]]))


def server_daemons(members: Members) -> dict[str, str]:
    """The daemon that every host calls on each submit node and central manager."""
    return {host: daemon for daemon, kind in KIND_THAT_RUNS.items() for host in members[kind]}


def needed_paths(caller: str, members: Members) -> dict[str, str]:
    """Each host that `caller` must reach, and the daemon to ask for there."""
    daemons = dict.fromkeys(members["worker"], "startd") if caller in servers_of(members) else {}
    daemons |= server_daemons(members)
    return {host: daemon for host, daemon in daemons.items() if host != caller}
