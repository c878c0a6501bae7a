"""The settings that cannot hold in the lab, and what takes their place."""

from __future__ import annotations

import fnmatch
from collections.abc import Callable, Sequence

from .config import Config
from .hosts import Host, entries_of, host_in, is_address

Fitting = Callable[[Config, Sequence[Host]], None]
_OWN_MANAGERS = ("CONDOR_HOST", "COLLECTOR_HOST")
_OTHER_HOSTS = (
    "NEGOTIATOR_HOST|HAD_LIST|REPLICATION_LIST|CCB_ADDRESS|CONDOR_VIEW_HOST|FLOCK_TO"
    "|FLOCK_COLLECTOR_HOSTS|FLOCK_NEGOTIATOR_HOSTS"
)
_LOGIN_LEVELS = ("READ", "WRITE", "DAEMON", "NEGOTIATOR", "ADMINISTRATOR")


def fit(config: Config, hosts: Sequence[Host]) -> None:
    """What is known not to work there, without a try."""
    config.replace("BASE_CGROUP", "", "A container may not make cgroups.")
    for name in config.names("(PRIVATE_)?NETWORK_INTERFACE"):
        if config[name] not in ("", "*"):
            config.replace(name, "eth0", "A node of the lab has this one interface.")
    _as_packaged(config, "TCP_FORWARDING_HOST|NETWORK_HOSTNAME|NO_DNS", "The lab names its nodes.")
    _as_packaged(config, "CONDOR_IDS", "The lab has HTCondor's own account.")
    for name in ("RELEASE_DIR", "BIN", "SBIN", "LIB", "LIBEXEC", "SHARE"):
        _as_packaged(config, name, "The lab has Debian's package.")
    _without_missing_programs(config)
    _with_the_labs_hosts(config, hosts)
    _admitting_the_labs_hosts(config, hosts)


def logins(config: Config, hosts: Sequence[Host]) -> None:
    why = "The lab has none of your certificates, keytabs or tokens, and logs in with its own."
    domain = hosts[0].hostname
    config.replace("TRUST_DOMAIN", domain, why)
    _as_packaged(config, r"SEC_TOKEN_ISSUER_KEY|DENY_\w+", why)
    for name in config.names(r"SEC_\w+_AUTHENTICATION_METHODS"):
        if config.is_the_sites(name):
            config.replace(name, "FS, IDTOKENS", why)
    lists = [name for name in config.names(r"ALLOW_[A-Z_]+") if config.is_the_sites(name)]
    for name in dict.fromkeys([*(f"ALLOW_{level}" for level in _LOGIN_LEVELS), *lists]):
        who = "*" if name.startswith(("ALLOW_READ", "ALLOW_WRITE")) else "condor@*, root@*"
        if _is_access_list(config[name]) and "*" not in entries_of(config[name]):
            config.replace(name, f"{config[name]}, {who}".lstrip(", "), why)


def slots(config: Config, _hosts: Sequence[Host]) -> None:
    if config.host.group == "worker":
        why = "With your slots, the startd did not offer two cores on this machine."
        sizes = r"(NUM_SLOTS|SLOT)_TYPE_\d+(_PARTITIONABLE)?|NUM_SLOTS|MEMORY|MACHINE_RESOURCE_\w+"
        _as_packaged(config, f"{sizes}|RESERVED_(MEMORY|DISK)", why)
        config.replace("NUM_CPUS", "4", why)


def submit_policy(config: Config, _hosts: Sequence[Host]) -> None:
    why = "The schedd refused the lab's job. See pool_smoke_job_commands."
    _as_packaged(config, "SUBMIT_REQUIREMENT_NAMES|JOB_TRANSFORM_NAMES", why)


def start_policy(config: Config, _hosts: Sequence[Host]) -> None:
    why = "The lab's job was not matched. See pool_smoke_job_commands."
    _as_packaged(config, r"(SLOT\w+_)?START|APPEND_REQ\w+|MODIFY_REQUEST_EXPR_\w+", why)


def job_policy(config: Config, _hosts: Sequence[Host]) -> None:
    names = (
        r"JOB_TRANSFORM_NAMES|USER_JOB_WRAPPER|SINGULARITY_JOB|\w+_HOOK_KEYWORD|SLOT\w+_USER"
        r"|GROUP_NAMES|SYSTEM_PERIODIC_(HOLD|REMOVE)(_NAMES)?|STARTD_ENFORCE_DISK_LIMITS"
    )
    _as_packaged(config, names, "The lab's job did not run to its end.")


def _as_packaged(config: Config, pattern: str, why: str) -> None:
    for name in config.names(pattern):
        if config.is_the_sites(name):
            config.replace(name, config.packaged(name.rpartition(".")[2]), why)


def _without_missing_programs(config: Config) -> None:
    why = "The lab lacks that program."
    for name in config.names(r"USER_JOB_WRAPPER|\w+_HOOK_\w+|MACHINE_RESOURCE_INVENTORY_\w+"):
        if config[name].startswith("/") and not config.has(config[name].split()[0]):
            config.replace(name, "", why)
    daemons = entries_of(config["DAEMON_LIST"])
    present = [each for each in daemons if config[each] and config.has(config[each])]
    if present != daemons:
        config.replace("DAEMON_LIST", " ".join(present), why)


def _with_the_labs_hosts(config: Config, hosts: Sequence[Host]) -> None:
    known = {name for host in hosts for name in host.names} | {"localhost", "127.0.0.1"}
    stand_ins = {host.stands_for: host.hostname for host in hosts if is_address(host.stands_for)}
    for name in [*_OWN_MANAGERS, *config.names(_OTHER_HOSTS)]:
        entries, kept = entries_of(config[name]), []
        for entry in entries:
            host = host_in(entry)
            if host in known:
                kept.append(entry)
            elif host in stand_ins:
                kept.append(entry.replace(f"[{host}]", host).replace(host, stand_ins[host], 1))
        if entries and not kept and name in _OWN_MANAGERS:
            kept = [host.hostname for host in hosts if host.stands_for]
        if kept != entries:
            config.replace(name, ", ".join(kept), "The lab has no host of that name or address.")


def _admitting_the_labs_hosts(config: Config, hosts: Sequence[Host]) -> None:
    """Whoever may call from a host that the lab lacks may call from the lab's hosts too."""
    every_host = f"*.{hosts[-1].hostname.partition('.')[2]}"
    for name in config.names(r"ALLOW_[A-Z_]+"):
        if not (config.is_the_sites(name) and _is_access_list(config[name])):
            continue
        admitted: dict[str, list[set[Host]]] = {}
        for user, pattern in map(_user_and_host, entries_of(config[name])):
            matching = {host for host in hosts if fnmatch.filter(host.names, pattern)}
            admitted.setdefault(user, []).append(matching)
        more = [
            every_host if user == "*" else f"{user}/{every_host}"
            for user, sets in admitted.items()
            if not all(sets) and set().union(*sets) != set(hosts)
        ]
        if more:
            why = "The lab's hosts have other names and addresses than yours."
            config.replace(name, ", ".join([config[name], *more]), why)


def _is_access_list(value: str) -> bool:
    """A few switches begin with ALLOW_ too."""
    return value.lower() not in ("true", "false")


def _user_and_host(entry: str) -> tuple[str, str]:
    user, slash, host = entry.partition("/")
    if slash and not is_address(entry):
        return user, host.lower()
    return (entry, "*") if "@" in entry else ("*", entry.lower())
