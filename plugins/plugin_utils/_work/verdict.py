"""The smoke test's verdict on a node's paths."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, TypedDict

from ...module_utils._probe.interface import BEHIND_CCB, Path, Probed
from ...module_utils._probe.prober import ANSWERED, DROPPED, REFUSED
from ...module_utils._text import counted, name_a_few


class Server(TypedDict):
    is_down: bool  # as far as Ansible can tell
    problem: str  # why it cannot probe
    daemons: dict[str, str] | None  # each one's address, or None where HTCondor is only staged
    paths: dict[str, Path]  # from it to the workers
    unchecked: list[str]


class Verdict(NamedTuple):
    failure: str
    barred_by: set[str]  # the servers whose firewall may be the cause
    notes: list[str]


def judge(  # noqa: PLR0913
    host: str,
    outward: Probed,
    servers: Mapping[str, Server],
    managers: list[str],
    *,
    is_worker: bool,
    is_entered: bool = True,
) -> Verdict:
    """A broken path between a server and a worker fails the worker, unless the server is down."""
    outcomes = {server: path["outcome"] for server, path in outward["paths"].items()}
    barred_by = {server for server, outcome in outcomes.items() if outcome in {DROPPED, REFUSED}}
    # Where Ansible can log in to no server, its silence about one says nothing.
    pool_is_up = any(
        outcomes.get(each) == ANSWERED and not servers[each]["is_down"] for each in managers
    )
    down = {server for server in barred_by if pool_is_up and servers[server]["is_down"]}
    paths = {(host, to): path for to, path in outward["paths"].items() if to not in down}
    untested = [f"paths to other hosts: {why}" for why in outward["unchecked"]]
    for server, result in servers.items():
        if server in down:
            untested.append(f"the paths to and from {server}, which seems to be down.")
            continue
        if result["daemons"] is None:
            untested.append(f"the path to {server}, where HTCondor is not running.")
        if path := result["paths"].get(host):
            paths[server, host] = path
        elif is_worker and server != host:
            untested.append(
                " ".join(
                    [f"the path from {server}.", result["problem"], *result["unchecked"]]
                ).strip()
            )
    broken = [
        f"{caller} cannot reach {callee} at {path['address']}: {path['outcome']}. {path['meaning']}"
        for (caller, callee), path in paths.items()
        if path["outcome"] not in {ANSWERED, BEHIND_CCB}
    ]
    untested += [
        f"the path to {'it' if callee == host else callee}, which is behind CCB."
        for (_caller, callee), path in paths.items()
        if path["outcome"] == BEHIND_CCB
    ]
    answered = counted(sum(path["outcome"] == ANSWERED for path in paths.values()), "path")
    notes = [f"Handoffs were answered on {'the node and on ' * is_entered}{answered}."]
    notes += [f"Not tested: {each}" for each in untested]
    return Verdict(name_a_few(broken, 5, " "), barred_by - down, notes)
