"""Refuses another pool port that would leave this node dead, or the pool without its collector."""

from __future__ import annotations

import errno
import socket
from concurrent.futures import ThreadPoolExecutor

from .._condor.collector import Advertised, query
from .._condor.config import Config
from .._condor.layout import DEFAULT_PORT, fronts_collector, own_collector_port, parse_collectors
from .._node.commands import attempt
from .._node.errors import NodeError
from .._node.processes import Process, all_processes, descendants
from .._node.sockets import listener_inodes
from .._text import name_a_few

_ASKED_AT_ONCE = 32
_TOOL_TIMEOUT = 20
_HOW = "The manual's rollout page has the steps, under 'Moving the pool port'."


def require_free(port: int, master: Process | None) -> None:
    """Of all but this HTCondor, which lets go of it when it restarts."""
    inodes = listener_inodes(port)
    own = {each.pid for each in (master, *descendants(master))} if master else set()
    holders = [each for each in all_processes() if inodes and inodes & each.sockets()]
    if others := [
        f"{each.full_name()} (pid {each.pid})" for each in holders if each.pid not in own
    ]:
        holder = name_a_few(others, 3)
    elif not holders and _is_taken(port):
        holder = "another program"
    else:
        return
    raise NodeError(
        f"HTCondor is to use port {port}, but {holder} has it, so HTCondor would not start again."
        " Free that port, or choose another poolnet_port."
    )


def _is_taken(port: int) -> bool:
    try:
        socket.create_server(("", port)).close()
    except OSError as error:
        return error.errno == errno.EADDRINUSE
    return False


def require_collector_at(port: int, config: Config) -> None:
    """A central manager opens the port that its COLLECTOR_HOST names, whatever else is set."""
    if not fronts_collector(config):
        return
    known = own_collector_port(config) or config.integer("COLLECTOR_PORT", DEFAULT_PORT)
    named = {each.port for each in parse_collectors(config.text("COLLECTOR_HOST"), DEFAULT_PORT)}
    if port != known and (own_collector_port(config) or port not in named):
        raise NodeError(
            f"poolnet_port is {port}, but the pool looks for this collector at {known}. Leave"
            f" poolnet_port unset here, unless you mean to move the collector. {_HOW}"
        )


def require_pool_to_follow(config: Config, old: int, new: int) -> list[str]:
    """Ask every node where it looks for its collector. Return those that did not say."""
    nodes = query("master", pool=f"{config.text('FULL_HOSTNAME')}:{old}")
    with ThreadPoolExecutor(_ASKED_AT_ONCE) as threads:
        ports = dict(zip((each.machine for each in nodes), threads.map(_collector_ports, nodes)))
    if behind := sorted(name for name, named in ports.items() if named and new not in named):
        raise NodeError(
            f"A restart would move the collector from port {old} to {new}, which COLLECTOR_HOST"
            f" does not name on {name_a_few(behind, 10)}. HTCondor was not restarted. {_HOW}"
        )
    return sorted(name for name, named in ports.items() if not named)


def _collector_ports(node: Advertised) -> set[int]:
    def ask(name: str) -> str:
        done = attempt(
            "condor_config_val", "-address", str(node.address), name, timeout=_TOOL_TIMEOUT
        )
        return done.stdout.strip() if done.returncode == 0 else ""

    named = ask("COLLECTOR_HOST")
    default = ask("COLLECTOR_PORT") if named else ""
    collectors = parse_collectors(named, int(default) if default.isdecimal() else DEFAULT_PORT)
    return {each.port for each in collectors}
