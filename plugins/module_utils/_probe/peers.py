"""Turns what the user says of a peer into the addresses and endpoints to probe."""

from __future__ import annotations

import ipaddress
import socket
from collections.abc import Sequence

from .._cedar.sinful import Address, Sinful, find_sinful
from .._condor.collector import query
from .._condor.config import Config
from .._condor.layout import DEFAULT_PORT, advertised_address
from .._node.errors import NodeError
from .._ports import split_host_port
from .prober import Target

_DAEMON_ADS = '{"Collector", "DaemonMaster", "Machine", "Negotiator", "Scheduler"}'


class PeerTargets:
    def __init__(self, config: Config | None, endpoints: Sequence[str]) -> None:
        self._config, self._endpoints = config, endpoints
        own = advertised_address(config) if config else None
        # HTCondor dials only the address families that it has itself.
        self._families = {each.is_ipv6 for each in own.addresses} if own else {False, True}
        self._private_network = config.text("PRIVATE_NETWORK_NAME") if config else ""
        self.targets: list[Target] = []
        self.unchecked: list[str] = []

    def add(self, peer: str) -> None:
        if sinful := find_sinful(peer):
            for endpoint in self._endpoints or [sinful.endpoint or "collector"]:
                self._add_advertised(sinful.with_parameters(sock=endpoint))
            return
        try:
            host, port = split_host_port(peer)
            hosts = sorted({str(info[4][0]) for info in socket.getaddrinfo(host, None)})
        except (ValueError, OSError) as error:
            raise NodeError(
                f"peers: {peer!r} is no address or name that resolves: {error}"
            ) from None
        listed = [] if self._endpoints else self._listed_at(hosts, port)
        for sinful in listed:
            self._add_advertised(sinful)
        if not listed:
            hosts = [each for each in hosts if (":" in each) in self._families] or hosts
            self.targets += [
                Target(Address(each, port or DEFAULT_PORT), endpoint)
                for endpoint in self._endpoints or ["collector"]
                for each in hosts
            ]

    def _add_advertised(self, sinful: Sinful) -> None:
        addresses = [each for each in sinful.addresses if each.is_ipv6 in self._families]
        if self._private_network and sinful.parameters.get("PrivNet") == self._private_network:
            addresses = sinful.private_addresses or addresses
        elif sinful.is_behind_ccb:
            self.unchecked.append(
                f"{sinful.primary} is behind CCB, and takes no direct connection."
            )
            return
        self.targets += [
            Target(each, sinful.endpoint, sinful) for each in addresses or sinful.addresses
        ]

    def _listed_at(self, hosts: list[str], port: int | None) -> list[Sinful]:
        hosts = [str(ipaddress.ip_address(host.partition("%")[0])) for host in hosts]
        # A loose match, as `addrs` spells them, spares the collector; the exact one follows.
        pattern = "|".join(host.replace(":", "-") for host in hosts)
        constraint = f'member(MyType, {_DAEMON_ADS}) && regexp("{pattern}", MyAddress)'
        try:
            ads = query("any", constraint) if self._config else []
        except NodeError:
            ads = []
        listed = {
            str(ad.address): ad.address
            for ad in ads
            if ad.address.endpoint
            and any(
                each.host in hosts and port in {None, each.port} for each in ad.address.addresses
            )
        }
        if not listed:
            self.unchecked.append(
                f"No collector lists a daemon at {hosts[0]}, so only a collector was tried there."
                " Name others in `endpoints`."
            )
        return list(listed.values())
