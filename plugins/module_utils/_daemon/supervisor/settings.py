"""The daemon's settings, read from HTCondor's configuration."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..._cedar.request import is_endpoint_name
from ..._condor.config import Config
from ..shared.worker_settings import Routing
from .advertised_address import ADDRESS_SETTINGS, Network, read_network
from .errors import UnsupportedError
from .log import LogSettings, log_setting_names, read_log_settings

_MAX_KEEPALIVE = 32767  # the most that TCP_KEEPIDLE takes
_NAMES = (
    "CCB_ADDRESS",
    "COLLECTOR_USES_SHARED_PORT",
    "CONDOR_IDS",
    "DAEMON_LIST",
    "DAEMON_SOCKET_DIR",
    "HIGHPORT",
    "IN_HIGHPORT",
    "IN_LOWPORT",
    "LIBEXEC",
    "LOCK",
    "LOWPORT",
    "MAX_FILE_DESCRIPTORS",
    "NOT_RESPONDING_TIMEOUT",
    "OUTBOUND_CCB_ADDRESS",
    "POOLNET_SHARED_PORT_MAX_WAITING",
    "POOLNET_SHARED_PORT_METRICS_FILE",
    "SEC_TCP_SESSION_DEADLINE",
    "SHARED_PORT_DAEMON_AD_FILE",
    "SHARED_PORT_DEFAULT_ID",
    "SHARED_PORT_HTTP_FORWARDING_ID",
    "SHARED_PORT_MAX_FILE_DESCRIPTORS",
    "SHARED_PORT_NOT_RESPONDING_TIMEOUT",
    "SOCKET_LISTEN_BACKLOG",
    "TCP_KEEPALIVE_INTERVAL",
    "USE_OUTBOUND_CCB",
    "USE_SHARED_PORT",
    *ADDRESS_SETTINGS,
    *log_setting_names("SHARED_PORT"),
    *log_setting_names("SHARED_PORT_AUDIT"),
)


class Settings(NamedTuple):
    routing: Routing
    network: Network
    log: LogSettings
    audit_log: LogSettings
    ad_file: str
    metrics_file: str
    backlog: int
    keepalive: int
    alive_timeout: int


def read_config() -> Config:
    return Config(_NAMES, "SHARED_PORT")


def require_supported(config: Config) -> None:
    require_no_ccb(config)
    require_real_signals()


def require_no_ccb(config: Config) -> None:
    for name in ("CCB_ADDRESS", "OUTBOUND_CCB_ADDRESS"):
        if config.text(name):
            raise UnsupportedError(f"this host is a CCB client ({name}, {config.source(name)})")
    if config.boolean("USE_OUTBOUND_CCB", default=False):
        raise UnsupportedError("this host is a CCB client (USE_OUTBOUND_CCB)")


def require_real_signals() -> None:
    # The master decides how it signals us, so it is the master's value that counts.
    name = "NEVER_USE_KILL_FOR_DC_SIGNALS"
    master = Config([name], "MASTER")
    if master.boolean(name, default=False):
        raise UnsupportedError(f"{name} is set ({master.source(name)})")


def read_settings(config: Config) -> Settings:
    ad_file = config.text("SHARED_PORT_DAEMON_AD_FILE")
    if not ad_file:
        raise config.invalid("SHARED_PORT_DAEMON_AD_FILE", "a path")
    any_timeout = config.integer("NOT_RESPONDING_TIMEOUT", 3600)
    return Settings(
        routing=_read_routing(config),
        network=read_network(config),
        log=read_log_settings(config, "SHARED_PORT"),
        audit_log=read_log_settings(config, "SHARED_PORT_AUDIT"),
        ad_file=ad_file,
        metrics_file=config.text("POOLNET_SHARED_PORT_METRICS_FILE"),
        backlog=min(config.integer("SOCKET_LISTEN_BACKLOG", 4096), 2**31 - 1),
        keepalive=min(config.integer("TCP_KEEPALIVE_INTERVAL", 360), _MAX_KEEPALIVE),
        alive_timeout=max(1, config.integer("SHARED_PORT_NOT_RESPONDING_TIMEOUT", any_timeout)),
    )


def _read_routing(config: Config) -> Routing:
    has_collector = config.boolean("USE_SHARED_PORT", default=True) and config.boolean(
        "COLLECTOR_USES_SHARED_PORT", default=True
    )
    has_web = "HTTP_API" in map(str.upper, config.words("DAEMON_LIST"))
    folder = config.text("DAEMON_SOCKET_DIR", "auto")
    if folder == "auto":
        folder = os.path.join(config.text("LOCK"), "daemon_sock")
    descriptors = config.integer("SHARED_PORT_MAX_FILE_DESCRIPTORS", 0)
    max_waiting = config.integer("POOLNET_SHARED_PORT_MAX_WAITING", 10000)
    if max_waiting < 0:
        raise config.invalid("POOLNET_SHARED_PORT_MAX_WAITING", "0 or more")
    return Routing(
        default_endpoint=_endpoint(
            config, "SHARED_PORT_DEFAULT_ID", "collector" if has_collector else ""
        ),
        web_endpoint=_endpoint(
            config, "SHARED_PORT_HTTP_FORWARDING_ID", "http_api" if has_web else ""
        ),
        socket_folder=os.fsencode(folder),
        audited=bool(config.text("SHARED_PORT_AUDIT_LOG")),
        request_timeout=max(1, config.integer("SEC_TCP_SESSION_DEADLINE", 120)),
        max_waiting=max_waiting,
        max_descriptors=descriptors
        if descriptors > 0
        else config.integer("MAX_FILE_DESCRIPTORS", 0),
    )


def _endpoint(config: Config, name: str, default: str) -> bytes:
    endpoint = config.text(name, default).encode()
    if endpoint and not is_endpoint_name(endpoint):
        raise config.invalid(name, "made of letters, digits, '.', '-' and '_'")
    return endpoint
