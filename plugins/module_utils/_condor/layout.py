"""How HTCondor is set up on this node: its port, its advertised address and its endpoints."""

from __future__ import annotations

import re
import socket
from pathlib import Path
from typing import NamedTuple

from .._cedar.sinful import MAX_PORT, Address, Sinful, find_sinful
from .._node.changes import read_text, stat_of
from .._node.sockets import abstract_listeners, strangers_listeners
from .config import Config, find_tool

DEFAULT_PORT = 9618
CORE_DAEMONS = ("MASTER", "COLLECTOR", "NEGOTIATOR", "SCHEDD", "STARTD")
_FOR_EACH_JOB = {"SCHEDD": "SHADOW", "STARTD": "STARTER"}
COLLECTOR_SETTINGS = ("COLLECTOR_HOST", "COLLECTOR_PORT")
_SETTINGS = (
    *COLLECTOR_SETTINGS,
    *(f"{name}_ADDRESS_FILE" for name in CORE_DAEMONS),
    "COLLECTOR_USES_SHARED_PORT",
    "DAEMON_LIST",
    "ENABLE_IPV4",
    "FULL_HOSTNAME",
    "IP_ADDRESS",
    "IPV6_ADDRESS",
    "LOCAL_CONFIG_DIR",
    "LOCK",
    "MASTER_HA_LIST",
    "MASTER_INSTANCE_LOCK",
    "MASTER_USE_SHARED_PORT",
    "PREFER_IPV4",
    "SHARED_PORT_ARGS",
    "SHARED_PORT_DAEMON_AD_FILE",
    "SHARED_PORT_PORT",
    "USE_SHARED_PORT",
)
_PORT_ARGUMENT = re.compile(r"(?:^|[\s\"])-p(?:ort)?\s+([0-9]+)")
_COLLECTOR = re.compile(r"<?(\[[^\]]+\]|[^:?>]+)(?::([0-9]{1,5}))?(?:.*[?&]sock=([\w.-]+))?")
# Names made at run time end in the maker's pid, a random tag, and perhaps a serial number.
_GENERATED = re.compile(r"(.+?)_([0-9]+)_[0-9a-f]{4}(_[0-9]+)?")


class NamedCollector(NamedTuple):
    host: str
    port: int
    endpoint: str  # empty for whatever takes the port's connections by default


def master_config(*extra: str) -> Config | None:
    """The settings as the master would read them now; None where HTCondor is not installed."""
    return Config((*_SETTINGS, *extra), "MASTER") if find_tool("condor_config_val") else None


def daemon_list(config: Config) -> set[str]:
    return {name.upper() for name in config.words("DAEMON_LIST")}


def daemons_here(config: Config) -> list[str]:
    """Those that matter to jobs, with the programs that they start for each job."""
    listed = {"MASTER", *daemon_list(config)}
    for_jobs = [name for daemon, name in _FOR_EACH_JOB.items() if daemon in listed]
    return [*(name for name in CORE_DAEMONS if name in listed), *for_jobs]


def is_set_to_share(config: Config) -> bool:
    """Whether a master that started now would use a shared port."""
    everyone = config.boolean("USE_SHARED_PORT", default=True)
    return config.boolean("MASTER_USE_SHARED_PORT", default=everyone)


def fronts_collector(config: Config) -> bool:
    shares = config.boolean("COLLECTOR_USES_SHARED_PORT", default=True) and is_set_to_share(config)
    return shares and "COLLECTOR" in daemon_list(config)


def parse_collectors(text: str, default_port: int) -> list[NamedCollector]:
    return [
        NamedCollector(found[1].strip("[]"), int(found[2] or default_port), found[3] or "")
        for found in map(_COLLECTOR.match, text.replace(",", " ").split())
        if found and int(found[2] or 0) <= MAX_PORT
    ]


def named_collectors(config: Config) -> list[NamedCollector]:
    default = config.integer("COLLECTOR_PORT", DEFAULT_PORT)
    return parse_collectors(config.text("COLLECTOR_HOST"), default)


def own_collector_port(config: Config) -> int | None:
    """The port of the first entry in COLLECTOR_HOST that the master takes for this host."""
    own = (each for each in named_collectors(config) if _is_this_host(each.host, config))
    return next((each.port for each in own), None)


def _is_this_host(host: str, config: Config) -> bool:
    """By canonical name, as the master decides it."""
    full_name = config.text("FULL_HOSTNAME").lower()
    if host.lower() in {full_name, full_name.partition(".")[0], config.text("IP_ADDRESS")}:
        return True
    try:
        *_kind, name, (address, *_rest) = socket.getaddrinfo(host, 0, flags=socket.AI_CANONNAME)[0]
    except (OSError, UnicodeError):
        return False
    name = socket.getfqdn(host) if name == address else name
    return name.lower() == full_name or Address(str(address), 0).is_loopback


def configured_port(config: Config) -> int:
    """The port that the master would open if it started the shared port daemon now."""
    if found := _PORT_ARGUMENT.search(config.text("SHARED_PORT_ARGS")):
        return int(found[1])
    named = own_collector_port(config) if fronts_collector(config) else None
    return config.integer("SHARED_PORT_PORT", DEFAULT_PORT) if named is None else named


def advertised_address(config: Config) -> Sinful | None:
    ad = read_text(Path(config.text("SHARED_PORT_DAEMON_AD_FILE", "/dev/null")))
    found = re.search(r"^MyAddress\s*=(.*)", ad, re.MULTILINE)
    return find_sinful(found[1]) if found else None


def master_address(config: Config) -> Sinful | None:
    """At port 0 a master names any IPv4 address of its host, even if it listens on none."""
    own = find_sinful(read_text(Path(config.text("MASTER_ADDRESS_FILE", "/dev/null"))))
    if own is None or own.primary.port or _may_use_ipv4(config):
        return own
    return Sinful(Address(config.text("IPV6_ADDRESS", "::1").strip("[]"), 0), own.parameters)


def _may_use_ipv4(config: Config) -> bool:
    is_automatic = config.text("ENABLE_IPV4", "auto").lower() == "auto"
    return is_automatic or config.boolean("ENABLE_IPV4", default=True)


def port_in_use(config: Config) -> int:
    """The port at which the running daemons are known, or 0. A master may say 0 for a while."""
    addresses = (advertised_address(config), master_address(config))
    return next((each.primary.port for each in addresses if each and each.primary.port), 0)


def daemon_of(endpoint: str) -> str:
    found = _GENERATED.fullmatch(endpoint)
    return found[1] if found else endpoint


def pid_in(endpoint: str) -> int | None:
    """Of the process that made the name: the master, for its own and its daemons'."""
    found = _GENERATED.fullmatch(endpoint)
    return int(found[2]) if found else None


def daemon_endpoints(config: Config) -> dict[str, str]:
    """Maps the endpoint of the master, and of each daemon that it started, to its socket's name.

    Shadows, starters and tools come and go, and are left out. A socket's name holds the cookie.
    """
    master = master_address(config)
    address_file = stat_of(Path(config.text("MASTER_ADDRESS_FILE", "/dev/null")))
    if master is None or not master.endpoint or address_file is None:
        return {}
    # Any user can see the cookie, and listen on a name that begins with it.
    strangers = strangers_listeners({0, address_file.st_uid})
    sockets = [name.partition("/") for name in abstract_listeners() if name not in strangers]
    # Another master on this host, such as a pilot job's, has a cookie of its own.
    cookies = {cookie for cookie, _slash, endpoint in sockets if endpoint == master.endpoint}
    own = _GENERATED.fullmatch(master.endpoint)
    # With a port of its own, the collector names its endpoint itself.
    collector = find_sinful(read_text(Path(config.text("COLLECTOR_ADDRESS_FILE", "/dev/null"))))

    def is_lasting(endpoint: str) -> bool:
        found = _GENERATED.fullmatch(endpoint)
        is_the_collectors = collector is not None and endpoint == collector.endpoint
        return not found or is_the_collectors or (not found[3] and (not own or found[2] == own[2]))

    return {
        endpoint: f"{cookie}/{endpoint}"
        for cookie, _slash, endpoint in sorted(sockets)
        if cookie in cookies and is_lasting(endpoint)
    }
