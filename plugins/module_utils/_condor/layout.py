"""How HTCondor is set up on this node: its port, its advertised address and its endpoints."""

from __future__ import annotations

import re
from pathlib import Path

from .._cedar.sinful import Sinful, find_sinful
from .._node.changes import read_text
from .._node.sockets import abstract_listeners
from .config import Config, find_tool

DEFAULT_PORT = 9618
_SETTINGS = (
    "COLLECTOR_HOST",
    "COLLECTOR_PORT",
    "COLLECTOR_USES_SHARED_PORT",
    "DAEMON_LIST",
    "FULL_HOSTNAME",
    "IP_ADDRESS",
    "LOCAL_CONFIG_DIR",
    "MASTER_ADDRESS_FILE",
    "SHARED_PORT_ARGS",
    "SHARED_PORT_DAEMON_AD_FILE",
    "SHARED_PORT_PORT",
    "USE_SHARED_PORT",
)
_PORT_ARGUMENT = re.compile(r"(?:^|[\s\"])-p(?:ort)?\s+([0-9]+)")
_COLLECTOR = re.compile(r"<?(\[[^\]]+\]|[^:?>]+)(?::([0-9]+))?")
# Names made at run time end in the maker's pid, a random tag, and perhaps a serial number.
_GENERATED = re.compile(r"(.+?)_([0-9]+)_[0-9a-f]{4}(_[0-9]+)?")


def master_config(*extra: str) -> Config | None:
    """The settings as the master would read them now; None where HTCondor is not installed."""
    return Config((*_SETTINGS, *extra), "MASTER") if find_tool("condor_config_val") else None


def daemon_list(config: Config) -> set[str]:
    return {name.upper() for name in config.words("DAEMON_LIST")}


def fronts_collector(config: Config) -> bool:
    shares = config.boolean("COLLECTOR_USES_SHARED_PORT", default=True)
    return shares and "COLLECTOR" in daemon_list(config)


def named_collector_port(config: Config) -> int | None:
    """The port that COLLECTOR_HOST gives for this host, if it gives one."""
    entries = [found for found in map(_COLLECTOR.match, config.words("COLLECTOR_HOST")) if found]
    full_name = config.text("FULL_HOSTNAME").lower()
    own_names = {full_name, full_name.partition(".")[0], config.text("IP_ADDRESS")}
    own = [entry for entry in entries if entry[1].lower().strip("[]") in own_names] or entries
    return int(own[0][2]) if own and own[0][2] else None


def configured_port(config: Config) -> int:
    """The port that the master would open if it started the shared port daemon now."""
    if found := _PORT_ARGUMENT.search(config.text("SHARED_PORT_ARGS")):
        return int(found[1])
    named = named_collector_port(config) if fronts_collector(config) else None
    return config.integer("SHARED_PORT_PORT", DEFAULT_PORT) if named is None else named


def advertised_address(config: Config) -> Sinful | None:
    ad = read_text(Path(config.text("SHARED_PORT_DAEMON_AD_FILE", "/dev/null")))
    found = re.search(r"^MyAddress\s*=(.*)", ad, re.MULTILINE)
    return find_sinful(found[1]) if found else None


def master_address(config: Config) -> Sinful | None:
    return find_sinful(read_text(Path(config.text("MASTER_ADDRESS_FILE", "/dev/null"))))


def port_in_use(config: Config) -> int:
    """The port at which the running daemons are known, or 0. A master may say 0 for a while."""
    addresses = (advertised_address(config), master_address(config))
    return next((each.primary.port for each in addresses if each and each.primary.port), 0)


def daemon_of(endpoint: str) -> str:
    found = _GENERATED.fullmatch(endpoint)
    return found[1] if found else endpoint


def daemon_endpoints(config: Config) -> dict[str, str]:
    """Maps the endpoint of the master, and of each daemon that it started, to its socket's name.

    Shadows, starters and tools come and go, and are left out. A socket's name holds the cookie.
    """
    master = master_address(config)
    if master is None or not master.endpoint:
        return {}
    sockets = [name.partition("/") for name in abstract_listeners()]
    # Another master on this host, such as a pilot job's, has a cookie of its own.
    cookies = {cookie for cookie, _slash, endpoint in sockets if endpoint == master.endpoint}
    own = _GENERATED.fullmatch(master.endpoint)

    def is_lasting(endpoint: str) -> bool:
        found = _GENERATED.fullmatch(endpoint)
        return not found or (not found[3] and (not own or found[2] == own[2]))

    return {
        endpoint: f"{cookie}/{endpoint}"
        for cookie, _slash, endpoint in sorted(sockets)
        if cookie in cookies and is_lasting(endpoint)
    }
