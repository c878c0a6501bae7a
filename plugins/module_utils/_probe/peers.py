"""Turns what the user says of peers into the addresses and endpoints to probe."""

from __future__ import annotations

import ipaddress
import socket
import time
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

from .._cedar.sinful import Address, Sinful, find_sinful
from .._condor.collector import query
from .._condor.config import Config
from .._condor.layout import DEFAULT_PORT, advertised_address, master_address
from .._node.errors import NodeError
from .._ports import split_host_port
from .prober import Target

_DAEMON_ADS = '{"Collector", "DaemonMaster", "Machine", "Negotiator", "Scheduler"}'
_MAX_HOSTS_IN_CONSTRAINT = 100
_LOOKUPS_AT_ONCE = 16


class PeerTargets:
    def __init__(self, config: Config | None, endpoints: Sequence[str]) -> None:
        self._config, self._endpoints = config, endpoints
        own = (advertised_address(config) or master_address(config)) if config else None
        # HTCondor dials only the address families that it has itself.
        self._families = {each.is_ipv6 for each in own.addresses} if own else {False, True}
        self._private_network = config.text("PRIVATE_NETWORK_NAME") if config else ""
        self.unresolved: list[str] = []
        self.unchecked: list[str] = []

    def find(self, peers: Sequence[str], timeout: float) -> list[list[Target]]:
        """The targets of each peer. No name is looked up after `timeout`."""
        sinfuls = {peer: find_sinful(peer) for peer in peers}
        named = self._resolve([peer for peer, sinful in sinfuls.items() if not sinful], timeout)
        hosts = {host for found, _port in named.values() for host in found}
        listed = _listed_at(hosts) if hosts and self._config and not self._endpoints else {}
        return [
            self._of_address(sinful) if sinful else self._of_hosts(*named[peer], listed)
            for peer, sinful in sinfuls.items()
            if sinful or peer in named
        ]

    def _resolve(self, peers: list[str], timeout: float) -> dict[str, tuple[list[str], int | None]]:
        deadline = time.monotonic() + timeout

        def look_up(peer: str) -> tuple[list[str], int | None]:
            host, port = split_host_port(peer)
            if time.monotonic() > deadline:
                raise TimeoutError("the lookups before it used up the timeout")
            return sorted({str(info[4][0]) for info in socket.getaddrinfo(host, None)}), port

        with ThreadPoolExecutor(_LOOKUPS_AT_ONCE) as threads:
            lookups = {peer: threads.submit(look_up, peer) for peer in peers}
        named = {}
        for peer, lookup in lookups.items():
            try:
                named[peer] = lookup.result()
            except ValueError as error:
                raise NodeError(f"peers: {peer!r} is no address or name: {error}") from None
            except OSError as error:
                self.unresolved.append(f"{peer!r} did not resolve: {error}.")
        return named

    def _of_address(self, sinful: Sinful) -> list[Target]:
        if not self._endpoints:
            return self._of_daemon(sinful)
        return [
            target
            for endpoint in self._endpoints
            for target in self._of_daemon(sinful.with_parameters(sock=endpoint))
        ]

    def _of_hosts(
        self, hosts: list[str], port: int | None, listed: dict[str, list[tuple[int, Sinful]]]
    ) -> list[Target]:
        daemons = {
            str(sinful): sinful
            for host in hosts
            for its_port, sinful in listed.get(_as_advertised(host), ())
            if port in {None, its_port}
        }
        if daemons:
            return [target for each in daemons.values() for target in self._of_daemon(each)]
        if not self._endpoints:
            self.unchecked.append(
                f"No collector lists a daemon at {hosts[0]}, so only a collector was tried there."
                " Name others in `endpoints`."
            )
        hosts = [each for each in hosts if (":" in each) in self._families] or hosts
        return [
            Target(Address(each, port or DEFAULT_PORT), endpoint)
            for endpoint in self._endpoints or ["collector"]
            for each in hosts
        ]

    def _of_daemon(self, sinful: Sinful) -> list[Target]:
        addresses = [each for each in sinful.addresses if each.is_ipv6 in self._families]
        if self._private_network and sinful.parameters.get("PrivNet") == self._private_network:
            addresses = sinful.private_addresses or addresses
        elif sinful.is_behind_ccb:
            self.unchecked.append(
                f"{sinful.primary} is behind CCB, and takes no direct connection."
            )
            return []
        return [Target(each, sinful.endpoint, sinful) for each in addresses or sinful.addresses]


def _listed_at(hosts: Collection[str]) -> dict[str, list[tuple[int, Sinful]]]:
    """The port and the address of the collector's daemons, by host. It is asked once."""
    constraint = f"member(MyType, {_DAEMON_ADS})"
    if len(hosts) <= _MAX_HOSTS_IN_CONSTRAINT:
        # A loose match, as `addrs` spells them, spares the collector.
        pattern = "|".join(sorted(_as_advertised(host).replace(":", "-") for host in hosts))
        constraint += f' && regexp("{pattern}", MyAddress)'
    try:
        ads = query("any", constraint)
    except NodeError:
        return {}
    listed: dict[str, list[tuple[int, Sinful]]] = {}
    for ad in ads:
        for host, port in ad.address.addresses:
            listed.setdefault(host, []).append((port, ad.address))
    return listed


def _as_advertised(host: str) -> str:
    return str(ipaddress.ip_address(host.partition("%")[0]))
